import { join } from 'node:path'
import { expect, type RunnerTask, type TestContext, type TestError } from 'vitest'
import { mutantsOf, placesPerFault, randomFor } from '../../mutate/plant.ts'
import type { PassedTask } from '../../mutate/recheck.ts'
import { type Asserted, Suggestions } from '../../mutate/suggest.ts'
import type { EvalMutation } from '../../mutate/types.ts'
import { checkerOf } from '../../mutate/verdict.ts'
import { eventsIn } from '../../snapshot/file.ts'
import { snapshotName } from '../../snapshot/names.ts'
import type { Redactor } from '../../trace/redact.ts'
import { viewRun } from '../../trace/view.ts'
import { canonicalJson, toJson } from '../../util/json.ts'
import { oneLine } from '../../util/text.ts'
import { restartSnapshots } from '../internals.ts'
import { isAbout } from './blame.ts'
import { type CheckedEval, type ResolvedTask, titleOf } from './eval-options.ts'
import { fileIndex, identityOf, ownStem } from './own-stem.ts'
import { type PassedTrial, runTrials, type TaskTest } from './run-trials.ts'
import { TrialScope } from './trial-scope.ts'

const MAX_OTHER_ANSWERS = 20

interface Survivor extends Asserted {
  record: EvalMutation['survived'][number]
  assertions: string[]
}

/** Runs `tracegate mutate` for one eval. */
export class EvalMutator {
  readonly #seed: number
  readonly #redact: (text: string) => string
  readonly #variants: CheckedEval[]
  readonly #results = new Map<CheckedEval, EvalMutation>()
  readonly #suggestions = new Suggestions(expect)
  readonly #survivors: Survivor[] = []
  readonly #answers = new Map<RunnerTask, string | undefined>()

  constructor(variants: CheckedEval[], seed: number, redact: (text: string) => string) {
    this.#variants = variants
    this.#seed = seed
    this.#redact = redact
  }

  /** The body of one task's test. Mutants are checked inside the test, so that its hooks apply. */
  async test(own: TaskTest, context: TestContext): Promise<void> {
    let passed: PassedTrial[] = []
    try {
      passed = await runTrials(own, context)
    } finally {
      await this.#mutate(own, context, passed)
    }
  }

  async #mutate({ options, task }: TaskTest, context: TestContext, passed: PassedTrial[]): Promise<void> {
    const test = context.task
    const { eval: name = '', variant } = identityOf(test)
    const labels = { eval: name, variant, task: test.name }
    const result = this.#results.get(options) ?? {
      eval: name,
      variant,
      mutants: 0,
      caught: 0,
      survived: [],
      undecided: [],
      skipped: [],
    }
    this.#results.set(options, result)
    const skip = (reason: string): void =>
      void result.skipped.push({ ...labels, reason: this.#redact(reason) })
    const [first] = passed
    if (!first) return skip(test.meta.tracegate?.error ? 'it could not be replayed' : 'it fails')
    for (const { trace } of passed) this.#suggestions.add({ trace, task })

    const check = await checkerOf(repeatable(first, context), isAbout)
    if (check instanceof Error)
      return skip(`its checks fail when they are run a second time: ${oneLine(check.message, 200)}`)
    const seed = JSON.stringify([this.#seed, name, task.name])
    const otherAnswers = this.#otherAnswers(options.tasks, task, test, first.redactor, randomFor(seed))
    const expected = first.redactor.value(task.expected)
    let planted = 0
    const original = { run: first.trace, expected, otherAnswers }
    for (const mutant of mutantsOf(original, seed, placesPerFault(options.tasks.length))) {
      planted++
      const verdict = await check(mutant)
      const record = { ...labels, fault: mutant.fault, description: mutant.description }
      if (verdict === 'caught') result.caught++
      else if ('needs' in verdict) result.undecided.push({ ...record, ...verdict })
      else {
        result.survived.push(record)
        this.#survivors.push({ record, task, trace: verdict.survivor, assertions: mutant.assertions })
      }
    }
    if (!planted) skip('no fault fits its run')
  }

  /** Call after all tasks have run, since a suggested assertion must pass for all of them. */
  finish(): EvalMutation[] {
    for (const { record, assertions, ...survivor } of this.#survivors) {
      const code = this.#suggestions.suggest(survivor, assertions)
      // Drop a suggestion that holds a secret, as a task's name may.
      record.assertion = code === this.#redact(code ?? '') ? code : undefined
    }
    // Tasks run at once, and end in any order.
    const tasks = this.#variants[0]?.tasks ?? []
    const places = new Map(tasks.map(({ name }, index) => [titleOf(name, this.#redact), index]))
    const inOrder = <Item extends { task: string }>(items: Item[]): Item[] =>
      items.sort((a, b) => (places.get(a.task) ?? 0) - (places.get(b.task) ?? 0))
    return this.#variants
      .flatMap((options) => this.#results.get(options) ?? [])
      .map((result) => ({
        ...result,
        mutants: result.caught + result.survived.length,
        survived: inOrder(result.survived),
        undecided: inOrder(result.undecided),
        skipped: inOrder(result.skipped),
      }))
  }

  /** The answers of the eval's other tasks, read from their snapshots, since they may not have run yet. */
  *#otherAnswers(
    tasks: ResolvedTask[],
    own: ResolvedTask,
    test: RunnerTask,
    redactor: Redactor,
    random: () => number,
  ): Generator<string> {
    const start = Math.floor(random() * tasks.length)
    for (let offset = 0; offset < Math.min(tasks.length, MAX_OTHER_ANSWERS); offset++) {
      const index = (start + offset) % tasks.length
      const [task, other] = [tasks[index], test.suite?.tasks[index]]
      if (!task || !other || task === own) continue
      // Skip a task with the same `expected`: its answer would be right here too.
      if (
        own.expected !== undefined &&
        canonicalJson(toJson(task.expected)) === canonicalJson(toJson(own.expected))
      )
        continue
      if (!this.#answers.has(other)) this.#answers.set(other, storedAnswer(other, redactor))
      const answer = this.#answers.get(other)
      if (answer) yield answer
    }
  }
}

function storedAnswer(test: RunnerTask, redactor: Redactor): string | undefined {
  const { folder } = fileIndex(test, redactor)
  // One variant keeps the snapshots that its eval had without variants.
  const stems = [ownStem(test, redactor), test.meta.plainSnapshotStem ?? '']
  const events = stems.map((stem) => eventsIn(join(folder, snapshotName(stem, 1, 1)))).find(Boolean)
  return events && viewRun(events).output
}

/** Wraps `assert` so that each call is a trial of its own, in which a soft failure becomes an ordinary one. */
function repeatable(task: PassedTrial, context: TestContext): PassedTask {
  const { checks } = task.options
  const assert: NonNullable<typeof checks>['assert'] = async (trace, state) => {
    restartSnapshots(expect, context.task)
    const soft: TestError[] = []
    const returned = await new TrialScope(context, task.trial, soft).run(() => checks?.assert?.(trace, state))
    return soft[0] ? new Error(soft[0].message) : returned
  }
  return { ...task, options: { ...task.options, checks: { ...checks, assert } } }
}
