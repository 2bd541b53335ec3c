import { afterAll, beforeAll, describe, type RunnerTask, type TestContext, TestRunner, test } from 'vitest'
import type { AnyTask, Task } from '../../analysis/task.ts'
import { modelEnv } from '../../providers/model-env.ts'
import { redactorFor } from '../../run/environment.ts'
import { longStem, snapshotStem, variantStem } from '../../snapshot/names.ts'
import { withoutNumbering } from '../../trace/redact.ts'
import { isSequential, locateLast } from '../internals.ts'
import { type CheckedEval, checkedVariants, type EvalOptions, titleOf } from './eval-options.ts'
import { callSite } from './failure.ts'
import { compareWithSnapshots } from './live-comparison.ts'
import type { EvalMutator } from './mutation.ts'
import { runTrials, type TaskTest } from './run-trials.ts'
import { workerSettings } from './settings.ts'
import { storedStem } from './stored-stem.ts'
import { type Location, taskLocation } from './task-location.ts'
import { tolerateFailures } from './tolerance.ts'
import type { VariantsOfTask } from './variant-stems.ts'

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
    const redactor = redactorFor({ ...settings, env: modelEnv() })
    const redact = (text: string): string => withoutNumbering(redactor.text(text))
    const variants = checkedVariants(name, given as unknown as EvalOptions<unknown, Task>, settings, redact)
    const concurrent = given.concurrent ?? !isSequential(TestRunner.getCurrentSuite())
    const { file } = TestRunner.getCurrentSuite()
    const outer = enclosingSuites()
    const groups = new Map<string, VariantsOfTask>()

    let mutator: EvalMutator | undefined

    async function run(own: TaskTest, context: TestContext): Promise<void> {
      await (mutator ? mutator.test(own, context) : runTrials(own, context))
    }

    function declareTasks(options: CheckedEval, location: Location | undefined): void {
      const { variant, minPassRate, tasks } = options
      const gate =
        minPassRate === undefined
          ? undefined
          : { minPassRate, tasks: tasks.filter(({ fails }) => !fails).length }
      for (const task of tasks) {
        const names = [...outer, withoutNumbering(redactor.listedOnly.text(name)), task.name]
        const plain = snapshotStem(names, redact)
        const group = groups.get(task.name) ?? {
          stem: storedStem(file, plain, {
            names,
            redactor,
            stemWith: (hide) => snapshotStem([...outer, hide(name), task.name], hide),
          }),
          names,
          variants: [],
        }
        const stem = variant
          ? storedStem(file, variantStem(plain, variant.name, variant.shown), { names, redactor })
          : group.stem
        groups.set(task.name, group)
        group.variants.push({ options, task, stem })
        const meta = {
          snapshotStem: stem,
          longSnapshotStem: longStem(stem, names),
          plainSnapshotStem: variant && group.stem,
          tracegateVariant: variant?.shown,
          tracegateFails: task.fails,
        }
        // Each trial has its own deadline, which starts once it is its turn to record.
        test(titleOf(task.name, redact), { meta, timeout: 0 }, (context) =>
          run({ options, task, gate, concurrent, group, atCallSite }, context).catch(rethrow),
        )
        if (location) locateLast(TestRunner.getCurrentSuite(), taskLocation(file, location, task.name))
      }

      const { suite } = TestRunner.getCurrentSuite()
      const testsOf = (): RunnerTask[] => suite?.tasks ?? []
      if (settings.mode === 'live')
        afterAll(() =>
          compareWithSnapshots(testsOf().flatMap(({ meta }) => meta.tracegate ?? [])).catch(rethrow),
        )
      // Tolerate no failures under the optimizer, which should fix them all, or `mutate`, which has no gate.
      if (!settings.experiment && !settings.mutation) tolerateFailures(testsOf, gate, rethrow)
    }

    describe(redact(name), { ...modifiers, concurrent }, () => {
      const { mutation } = settings
      const { suite } = TestRunner.getCurrentSuite()
      const location = suite?.location
      if (mutation) {
        beforeAll(async () => {
          const { EvalMutator } = await import('./mutation.ts')
          mutator = new EvalMutator(variants, mutation.seed, redact)
        })
        afterAll(() => void Object.assign(suite?.meta ?? {}, { tracegateMutation: mutator?.finish() }), 0)
      }
      for (const options of variants) {
        if (options.variant) {
          describe(options.variant.shown, () => declareTasks(options, location))
          locateLast(TestRunner.getCurrentSuite(), location)
        } else declareTasks(options, location)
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
