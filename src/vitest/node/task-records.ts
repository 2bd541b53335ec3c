import { isAbsolute } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import type { TestError } from 'vitest'
import type { TestCase, TestModule } from 'vitest/node'
import type { OtherFailure, TaskRecord, TestFailure } from '../../report/run/record.ts'
import { displayPath, readIfExists } from '../../util/files.ts'
import { thrownText } from '../../util/thrown.ts'
import { namesOf, testsIn } from './tests.ts'

/** The suites around a test, without its variant's. */
export const evalNameOf = (test: TestCase): string =>
  namesOf(test)
    .slice(0, test.meta().tracegate?.variant ? -2 : -1)
    .join(' > ')

/** The tests that captured a trace, or tried to. */
export function taskRecords(modules: readonly TestModule[], root: string, read: FailureReader): TaskRecord[] {
  return modules
    .toSorted((a, b) => (a.moduleId < b.moduleId ? -1 : 1))
    .flatMap((module) => {
      const file = displayPath(module.moduleId, root)
      return testsIn(module).flatMap((test) => {
        const { tracegate: meta, tracegateErrors, tracegateTrialErrors } = test.meta()
        const { state, errors } = test.result()
        const tolerated = state === 'skipped' ? meta?.tolerated : undefined
        if (!meta || !(tolerated || state === 'passed' || state === 'failed')) return []
        return {
          ...meta,
          trials: meta.trials.map((record) => {
            const own = tracegateTrialErrors?.[record.trial ?? 0]
            return own ? { ...record, errors: read(own) } : record
          }),
          tolerated,
          file,
          eval: evalNameOf(test) || file,
          task: test.name,
          passed: state === 'passed',
          // A test that passed on a retry keeps the errors of its first attempts.
          failures: state === 'passed' ? undefined : read(tolerated ? tracegateErrors : errors),
        }
      })
    })
}

const FRAME = /^\s+at (?:.*\()?(?:file:\/\/)?(.+):(\d+):\d+\)?$/gm
const MAX_DIFF_LENGTH = 20_000

type FailureReader = (errors: readonly TestError[] | undefined) => TestFailure[]

/** Vitest's errors as the report shows them. `redact` hides secrets in the quoted lines of code. */
export function failureReader(root: string, redact: (text: string) => string): FailureReader {
  const sources = new Map<string, string[]>()
  function placeOf({ stacks, stack = '' }: TestError): TestFailure['at'] {
    // Vitest does not parse the stack of a tolerated error.
    const frames =
      stacks ?? Array.from(stack.matchAll(FRAME), ([, file = '', line]) => ({ file, line: Number(line) }))
    const frame = frames.find(
      ({ file }) => isAbsolute(file) && !/^\.\.|node_modules/.test(displayPath(file, root)),
    )
    if (!frame) return undefined
    const { file, line } = frame
    if (!sources.has(file)) sources.set(file, readIfExists(file)?.split('\n') ?? [])
    return { file: displayPath(file, root), line, code: redact(sources.get(file)?.[line - 1]?.trim() ?? '') }
  }
  return (errors = []) =>
    errors.map((error) => ({
      message: thrownText(error),
      diff: error.diff ? stripVTControlCharacters(error.diff).slice(0, MAX_DIFF_LENGTH) : undefined,
      at: placeOf(error),
      ...(thrownText(error).includes(' not to ') && { expected: error.expected, actual: error.actual }),
    }))
}

/** The failures that belong to no trace: a file's, a suite's hook or gate, or a test that captured nothing. */
export function otherFailures(
  modules: readonly TestModule[],
  unhandledErrors: readonly TestError[],
  root: string,
  read: FailureReader,
): OtherFailure[] {
  const inModules = modules.flatMap((module) => {
    const file = displayPath(module.moduleId, root)
    const tests = [...module.children.allTests('failed')].filter((test) => !test.meta().tracegate)
    return [
      { file, name: file, failures: read(module.errors()) },
      ...[...module.children.allSuites(), ...tests].map((task) => ({
        file,
        name: task.fullName,
        failures: read(task.type === 'test' ? task.result().errors : task.errors()),
      })),
    ]
  })
  const unhandled = { name: 'Unhandled errors', failures: read(unhandledErrors) }
  return [...inModules, unhandled].filter(({ failures }) => failures.length)
}

/** The evals that have a test which was never analyzed. An empty name means the whole file. */
export function unfinishedEvals(modules: TestModule[], root: string): { file: string; name: string }[] {
  return modules.flatMap((module) => {
    const file = displayPath(module.moduleId, root)
    if (module.errors().length) return { file, name: '' }
    return testsIn(module)
      .filter((test) => test.result().state !== 'passed' && !test.meta().tracegate?.trials.length)
      .map((test) => ({ file, name: namesOf(test).slice(0, -1).join(' > ') }))
  })
}
