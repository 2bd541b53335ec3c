import { afterAll, describe, TestRunner, test } from 'vitest'
import type { AnyTask, Task } from '../../agent/task.ts'
import { nameInFormat1 } from '../../gateway/format-1-redaction.ts'
import { modelEnv } from '../../providers/model-env.ts'
import type { TaskMeta } from '../../report/run-record.ts'
import { redactorFor } from '../../run/context.ts'
import { longStem, snapshotStem } from '../../run/paths.ts'
import { withoutNumbering } from '../../trace/redact.ts'
import { oneLine } from '../../util/text.ts'
import { checkedEval, type EvalOptions } from './eval-options.ts'
import { callSite } from './failure.ts'
import { compareWithSnapshots } from './live-comparison.ts'
import { runTrials } from './run-trials.ts'
import { workerSettings } from './settings.ts'
import { storedStem } from './stored-stem.ts'

const MAX_TITLE_LENGTH = 200

type Define = <State = undefined, Given extends string | AnyTask = string, Value = unknown>(
  name: string,
  options: EvalOptions<State, Given, Value>,
) => void

function definer(modifiers: { only?: boolean; skip?: boolean }): Define {
  return function define(name, given) {
    const atCallSite = callSite(define)
    const rethrow = (error: unknown): never => {
      throw atCallSite(error)
    }
    const settings = workerSettings()
    const options = checkedEval(name, given as unknown as EvalOptions<unknown, Task>, settings)
    const redactor = redactorFor({ ...settings, env: modelEnv() })
    const redact = (text: string): string => withoutNumbering(redactor.text(text))
    const inFormat1 = (text: string): string => withoutNumbering(nameInFormat1(text, redactor))

    describe(redact(name), { ...modifiers, concurrent: true }, () => {
      const suites = enclosingSuites()
      const results = new Map<string, TaskMeta | undefined>()
      for (const task of options.tasks) {
        const names = [...suites, task.name]
        const stem = storedStem(
          TestRunner.getCurrentSuite().file.filepath,
          snapshotStem(names, redact),
          snapshotStem([...suites.slice(0, -1), inFormat1(name), task.name], inFormat1),
        )
        const meta = { snapshotStem: stem, longSnapshotStem: longStem(stem, names) }
        // Each trial has its own deadline, which starts once it is its turn to record.
        test(oneLine(redact(task.name), MAX_TITLE_LENGTH), { meta, timeout: 0 }, (context) =>
          runTrials(options, task, context)
            .catch(rethrow)
            .finally(() => results.set(task.name, context.task.meta.tracegate)),
        )
      }
      if (settings.mode === 'live') {
        afterAll(() =>
          compareWithSnapshots([...results.values()].flatMap((meta) => meta ?? [])).catch(rethrow),
        )
      }
    })
  }
}

function enclosingSuites(): string[] {
  const names: string[] = []
  for (let { suite } = TestRunner.getCurrentSuite(); suite; suite = suite.suite) names.unshift(suite.name)
  return names
}

/** Declares an eval: one Vitest test for each task, recorded once and replayed after that. */
export const defineEval: Define & { only: Define; skip: Define; skipIf(condition: unknown): Define } =
  Object.assign(definer({}), {
    only: definer({ only: true }),
    skip: definer({ skip: true }),
    skipIf: (condition: unknown) => definer(condition ? { skip: true } : {}),
  })
