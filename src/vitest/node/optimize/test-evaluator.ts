import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { TestCase } from 'vitest/node'
import { withoutFalseAlarmLine } from '../../../analysis/ignore.ts'
import type { Trace } from '../../../analysis/types.ts'
import type { FileChange } from '../../../optimize/change-set.ts'
import { describeTrace } from '../../../optimize/feedback.ts'
import type { PromptFiles, PromptGroup } from '../../../optimize/prompt-file.ts'
import type { EvaluateRequest, Evaluation, Prompts } from '../../../optimize/types.ts'
import type { TrialRecord } from '../../../report/run/record.ts'
import { analyzed } from '../../../run/standalone.ts'
import { stagedFile } from '../../../snapshot/names.ts'
import { mean } from '../../../stats/basic.ts'
import { parseTrace } from '../../../trace/jsonl.ts'
import { viewRun } from '../../../trace/view.ts'
import { digest } from '../../../util/digest.ts'
import { TracegateError } from '../../../util/errors.ts'
import type { TestDescription } from '../../protocol.ts'
import { throwIfOutsideError } from '../outside-error.ts'
import { experimentWith, type InnerVitest } from './inner-vitest.ts'
import { promptNotReceived, rewriteNotReceived } from './targets.ts'

/** One of the user's tests, as a task for the optimizer. */
export interface TestTask extends Pick<TestDescription, 'input' | 'expected' | 'holdout' | 'trials'> {
  name: string
  /** Shared by the tests that are one task under several variants. */
  sameTask?: string
  test: TestCase
}

export interface EvaluatorOptions {
  inner: InnerVitest
  root: string
  group: PromptGroup
  files: PromptFiles
  tasks: TestTask[]
  protectedTasks: TestTask[]
  /** The prompts that are known to reach a model. The evaluator adds to it. */
  reaching: Set<string>
  /** Holds every recording until the end, so that an interrupted run replays them when it is started again. */
  workFolder: string
  dryRun: boolean
  onProgress(phase: string, runs: number): void
}

interface RunRequest extends Pick<EvaluateRequest<TestTask>, 'task' | 'phase' | 'repeat'> {
  texts: Prompts
}

const digestOf = (texts: Prompts): string => digest(JSON.stringify(Object.entries(texts).sort()))

/** A snapshot in the work folder, and the file that it would replace. */
interface Staged {
  staged: string
  file: string
}

interface Pending extends RunRequest {
  /** The digest of `texts`. */
  candidate: string
  resolve(evaluation: Evaluation): void
  reject(error: unknown): void
}

/** The optimizer's `evaluate`: runs the user's tests with candidate prompts that exist only in memory. */
export class TestEvaluator {
  readonly #options: EvaluatorOptions
  /** By candidate and test, the snapshots of the first confirmation run: undefined if that run left none. */
  readonly #firstConfirmed = new Map<string, Map<TestTask, Staged[] | undefined>>()
  #queue: Pending[] = []
  #runs = 0
  #hasTraces = false

  constructor(options: EvaluatorOptions) {
    this.#options = options
  }

  /** Requests that come together share a run of Vitest. */
  evaluate(request: RunRequest): Promise<Evaluation> {
    return new Promise((resolve, reject) => {
      if (this.#queue.push({ ...request, candidate: digestOf(request.texts), resolve, reject }) === 1)
        setImmediate(() => this.#drain())
    })
  }

  /** The snapshots to keep with confirmed prompts: those of their first confirmation runs, lucky or not. */
  snapshotsOf(texts: Prompts): FileChange[] {
    return [...(this.#firstConfirmed.get(digestOf(texts)) ?? [])].flatMap(([{ name }, snapshots]) => {
      if (!snapshots)
        throw new TracegateError(
          'input',
          `The agent threw on "${name}" with the new prompt, so there is no snapshot to keep. Nothing was changed.`,
        )
      return snapshots.map(({ staged, file }) => ({ file, content: readFileSync(staged) }))
    })
  }

  async #drain(): Promise<void> {
    try {
      for (let first = this.#queue[0]; first; first = this.#queue[0]) {
        // One run of Vitest has one text for each prompt, and runs each test once.
        const wave = new Map<string, Pending>()
        for (const pending of this.#queue) {
          if (pending.candidate === first.candidate && !wave.has(pending.task.test.id))
            wave.set(pending.task.test.id, pending)
        }
        await this.#runWave(first, wave)
        this.#queue = this.#queue.filter((pending) => wave.get(pending.task.test.id) !== pending)
      }
    } catch (error) {
      for (const { reject } of this.#queue.splice(0)) reject(error)
    }
  }

  async #runWave({ texts, candidate, phase }: Pending, wave: Map<string, Pending>): Promise<void> {
    const { inner, files, workFolder, dryRun, onProgress } = this.#options
    // The baseline is the snapshots themselves. Every other run gets a folder of its own.
    const isStaged = phase !== 'baseline'
    const stages = Object.fromEntries(
      isStaged ? [...wave].map(([id, { repeat }]) => [id, join(workFolder, `${candidate}-${repeat}`)]) : [],
    )
    const tests = [...wave.values()].map(({ task }) => task.test)
    const { results, loadErrors } = await inner.run(tests, {
      ...experimentWith(files, texts),
      stages,
      readOnly: dryRun && !isStaged,
    })

    const evaluations = [...wave].map(([id, pending]) => {
      // A new prompt can break loading, as when a template that is compiled on import cannot parse it.
      const loadError = loadErrors.get(pending.task.test.module.moduleId)
      if (loadError !== undefined) {
        this.#noteSnapshots(pending, undefined)
        const failure = `The agent failed to load with this prompt: ${loadError}`
        return { pending, evaluation: { score: 0, passed: false, failure, feedback: failure } }
      }
      const test = results.find((result) => result.id === id)
      if (!test)
        throw new TracegateError(
          'config',
          `"${pending.task.name}" captured no trace this time, so it cannot be compared.`,
        )
      return { pending, evaluation: this.#evaluationOf(test, pending, stages[id]) }
    })
    this.#runs += wave.size
    this.#checkReceived(results)
    for (const { pending, evaluation } of evaluations) pending.resolve(evaluation)
    onProgress(phase, this.#runs)
  }

  /** Throws if the candidate prompts are not reaching the model, before more is spent on them. */
  #checkReceived(tests: TestCase[]): void {
    const { group, reaching, root, tasks, protectedTasks } = this.#options
    for (const test of tests) {
      for (const [name, place] of Object.entries(group)) {
        const received = test.meta().tracegateDescription?.received[name]
        if (received === 'original') throw rewriteNotReceived(place, test.fullName, root)
        if (received) reaching.add(name)
      }
    }
    this.#hasTraces ||= tests.some((test) => test.meta().tracegate?.trials.length)
    // An agent may use a prompt for only some tasks, so wait until every task has run.
    if (!reaching.size && this.#hasTraces && this.#runs >= tasks.length + protectedTasks.length)
      throw promptNotReceived(group, root)
  }

  #noteSnapshots({ candidate, phase, task }: Pending, snapshots: Staged[] | undefined): void {
    if (phase !== 'confirmation') return
    const firsts = this.#firstConfirmed.get(candidate) ?? new Map()
    if (!firsts.has(task)) this.#firstConfirmed.set(candidate, firsts.set(task, snapshots))
  }

  #evaluationOf(test: TestCase, pending: Pending, stage: string | undefined): Evaluation {
    const { root, dryRun } = this.#options
    const { trials = [], error } = test.meta().tracegate ?? {}
    throwIfOutsideError({ error, trials })

    const locate = ({ file }: TrialRecord): string => (stage ? stagedFile(stage, file) : resolve(root, file))
    const snapshots = trials.map((trial) => ({ staged: locate(trial), file: resolve(root, trial.file) }))
    this.#noteSnapshots(pending, error?.code === 'agent' ? undefined : snapshots)
    const evaluation = {
      score: trials.length ? mean(trials.map(({ score }) => score)) : 0,
      passed: test.result().state === 'passed',
    }
    // A failure in confirmation may go to the rewriter next.
    if (pending.phase === 'confirmation' && evaluation.passed) return evaluation

    const onDisk = trials.filter(({ source }) => stage || !dryRun || source === 'replayed')
    const traces = onDisk.map((trial) => traceOf(locate(trial), trial))
    const worst =
      traces[
        Math.max(
          0,
          onDisk.findIndex(({ passed }) => !passed),
        )
      ]
    const { errors } = test.result()
    const failure = errors?.map(({ message }) => withoutFalseAlarmLine(message)).join('\n')
    // Vitest cuts the values in a message short.
    const wanted = errors?.find(({ diff }) => diff)?.expected
    const told = wanted ? `${failure}\nExpected: ${wanted}` : failure
    return { ...evaluation, traces, failure, feedback: worst ? describeTrace(worst, told) : told }
  }
}

function traceOf(file: string, { findings, score }: TrialRecord): Trace {
  const trace = analyzed(viewRun(parseTrace(readFileSync(file, 'utf8'), file)))
  return { ...trace, analysis: { ...trace.analysis, findings, score } }
}
