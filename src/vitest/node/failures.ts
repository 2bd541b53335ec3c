import { isAbsolute } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import type { TestError } from 'vitest'
import type { TestModule } from 'vitest/node'
import type { OtherFailure, TestFailure } from '../../report/run/record.ts'
import { displayPath, readIfExists } from '../../util/files.ts'
import { thrownText } from '../../util/thrown.ts'
import { namesOf } from './obsolete.ts'

const FRAME = /^\s+at (?:.*\()?(?:file:\/\/)?(.+):(\d+):\d+\)?$/gm
const MAX_DIFF_LENGTH = 20_000

/** Vitest's errors as the report shows them. `redact` is for the lines of code, which no worker has seen. */
export function failureReader(
  root: string,
  redact: (text: string) => string,
): (errors: readonly TestError[] | undefined) => TestFailure[] {
  const sources = new Map<string, string[]>()
  function placeOf({ stacks, stack = '' }: TestError): TestFailure['at'] {
    // Vitest parses the stacks only of errors that it reports, and a tolerated one is not among them.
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
  read: ReturnType<typeof failureReader>,
): OtherFailure[] {
  const inModules = modules.flatMap((module) => {
    const file = displayPath(module.moduleId, root)
    const tests = [...module.children.allTests('failed')].filter((test) => !test.meta().tracegate)
    return [
      { file, name: file, failures: read(module.errors()) },
      ...Array.from(module.children.allSuites(), (suite) => ({
        file,
        name: suite.fullName,
        failures: read(suite.errors()),
      })),
      ...tests.map((test) => ({
        file,
        name: namesOf(test).join(' > '),
        failures: read(test.result().errors),
      })),
    ]
  })
  const unhandled = { name: 'Unhandled errors', failures: read(unhandledErrors) }
  return [...inModules, unhandled].filter(({ failures }) => failures.length)
}
