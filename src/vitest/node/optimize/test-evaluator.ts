import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { TestCase } from 'vitest/node'
import type { Trace } from '../../../analysis/types.ts'
import type { FileChange } from '../../../optimize/change-set.ts'
import { describeTrace } from '../../../optimize/feedback.ts'
import type { EvaluateRequest, Evaluation } from '../../../optimize/types.ts'
import type { TrialRecord } from '../../../report/run-record.ts'
import { stagedFile } from '../../../run/paths.ts'
import { analyzed } from '../../../run/standalone.ts'
import { mean } from '../../../stats/basic.ts'
import { parseTrace } from '../../../trace/jsonl.ts'
import { viewRun } from '../../../trace/view.ts'
import { digest } from '../../../util/digest.ts'
import { TracegateError } from '../../../util/errors.ts'
import { displayPath } from '../../../util/files.ts'
import type { Subject } from '../../protocol.ts'
import type { Lab } from './lab.ts'

/** One of the user's tests, as a task for the optimizer. */
export interface TestTask extends Pick<Subject, 'input' | 'expected' | 'holdout' | 'trials'> {
  name: string
  test: TestCase
}

export interface EvaluatorOptions {
  lab: Lab
  root: string
  promptFile: string
  /** Holds every recording until the end, so that an interrupted run replays them when it is started again. */
  workFolder: string
  dryRun: boolean
  onProgress(phase: string, runs: number): void
}

interface Pending extends EvaluateRequest<TestTask> {
  resolve(evaluation: Evaluation): void
  reject(error: unknown): void
}

/** The optimizer's `evaluate`: runs the user's tests with a candidate prompt that exists only in memory. */
export class TestEvaluator {
  readonly #options: EvaluatorOptions
  /** By prompt and test, the snapshots of the first confirmation run: undefined if that run left none. */
  readonly #firstConfirmed = new Map<string, Map<TestTask, { staged: string; file: string }[] | undefined>>()
  #queue: Pending[] = []
  #runs = 0

  constructor(options: EvaluatorOptions) {
    this.#options = options
  }

  /** Requests that come together share a run of Vitest. */
  evaluate(request: EvaluateRequest<TestTask>): Promise<Evaluation> {
    return new Promise((resolve, reject) => {
      if (this.#queue.push({ ...request, resolve, reject }) === 1) setImmediate(() => this.#drain())
    })
  }

  /** The snapshots to keep with a confirmed prompt: those of its first confirmation runs, lucky or not. */
  snapshotsOf(prompt: string): FileChange[] {
    return [...(this.#firstConfirmed.get(prompt) ?? [])].flatMap(([{ name }, snapshots]) => {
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
        // One run of Vitest has one text for the prompt, and runs each test once.
        const wave = new Map<string, Pending>()
        for (const pending of this.#queue) {
          if (pending.prompt === first.prompt && !wave.has(pending.task.test.id))
            wave.set(pending.task.test.id, pending)
        }
        await this.#runWave(first, wave)
        this.#queue = this.#queue.filter((pending) => wave.get(pending.task.test.id) !== pending)
      }
    } catch (error) {
      for (const { reject } of this.#queue.splice(0)) reject(error)
    }
  }

  async #runWave({ prompt, phase }: Pending, wave: Map<string, Pending>): Promise<void> {
    const { lab, promptFile, workFolder, dryRun, onProgress } = this.#options
    // The baseline is the snapshots themselves. Every other run gets a folder of its own.
    const isStaged = phase !== 'baseline'
    const stages = Object.fromEntries(
      isStaged
        ? [...wave].map(([id, { repeat }]) => [id, join(workFolder, `${digest(prompt)}-${repeat}`)])
        : [],
    )
    const tests = [...wave.values()].map(({ task }) => task.test)
    const results = await lab.run(tests, {
      prompts: { [promptFile]: prompt },
      stages,
      readOnly: dryRun && !isStaged,
    })

    for (const [id, pending] of wave) {
      const test = results.find((result) => result.id === id)
      if (!test)
        throw new TracegateError(
          'config',
          `"${pending.task.name}" captured no trace this time, so it cannot be compared.`,
        )
      pending.resolve(this.#evaluationOf(test, pending, stages[id]))
    }
    this.#runs += wave.size
    onProgress(phase, this.#runs)
  }

  #evaluationOf(test: TestCase, { prompt, phase, task }: Pending, stage: string | undefined): Evaluation {
    const { root, promptFile, dryRun } = this.#options
    const { tracegate: { trials = [], error } = {}, tracegateSubject } = test.meta()
    // A prompt can make the agent throw, or leave a matcher with nothing to check. Anything else is not its fault.
    const isPromptsFault = error?.code === 'agent' || (error?.code === 'config' && trials.length > 0)
    if (error && !isPromptsFault)
      throw new TracegateError(error.code === 'agent' ? 'config' : error.code, error.message)
    if (trials.length && !tracegateSubject?.prompts[promptFile]) {
      throw new TracegateError(
        'config',
        `The text of ${displayPath(promptFile, root)} did not reach the model in "${task.name}", so a rewrite could not be tested. Pass the "prompt" that "agent" is given on to the model.`,
      )
    }

    const locate = ({ file }: TrialRecord): string => (stage ? stagedFile(stage, file) : resolve(root, file))
    if (phase === 'confirmation') {
      const firsts = this.#firstConfirmed.get(prompt) ?? new Map()
      const snapshots =
        error?.code === 'agent'
          ? undefined
          : trials.map((trial) => ({ staged: locate(trial), file: resolve(root, trial.file) }))
      if (!firsts.has(task)) this.#firstConfirmed.set(prompt, firsts.set(task, snapshots))
    }
    const evaluation = {
      score: trials.length ? mean(trials.map(({ score }) => score)) : 0,
      passed: test.result().state === 'passed',
    }
    if (phase === 'confirmation') return evaluation

    const onDisk = trials.filter(({ source }) => stage || !dryRun || source === 'replayed')
    const traces = onDisk.map((trial) => traceOf(locate(trial), trial))
    const worst =
      traces[
        Math.max(
          0,
          onDisk.findIndex(({ passed }) => !passed),
        )
      ]
    const failure = test
      .result()
      .errors?.map(({ message }) => message)
      .join('\n')
    return { ...evaluation, traces, feedback: worst ? describeTrace(worst, failure) : failure }
  }
}

function traceOf(file: string, { findings, score }: TrialRecord): Trace {
  const trace = analyzed(viewRun(parseTrace(readFileSync(file, 'utf8'), file)))
  return { ...trace, analysis: { ...trace.analysis, findings, score } }
}
