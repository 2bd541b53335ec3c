import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { TestCase } from 'vitest/node'
import { withoutFalseAlarmLine } from '../../../analysis/ignore.ts'
import type { Trace } from '../../../analysis/types.ts'
import type { FileChange } from '../../../optimize/change-set.ts'
import { describeTrace } from '../../../optimize/feedback.ts'
import type { PromptGroup } from '../../../optimize/prompt-file.ts'
import type { EvaluateRequest, Evaluation, Prompts } from '../../../optimize/types.ts'
import type { TrialRecord } from '../../../report/run/record.ts'
import { analyzed } from '../../../run/standalone.ts'
import { stagedFile } from '../../../snapshot/names.ts'
import { mean } from '../../../stats/basic.ts'
import { parseTrace } from '../../../trace/jsonl.ts'
import { viewRun } from '../../../trace/view.ts'
import { digest } from '../../../util/digest.ts'
import { messageOf, TracegateError } from '../../../util/errors.ts'
import { groupBy } from '../../../util/group-by.ts'
import { nextTurn } from '../../../util/timers.ts'
import type { TestDescription } from '../../protocol.ts'
import { onlyTests, runExperiment, throwIfOutsideError } from '../experiment.ts'
import { recordedBy } from '../tests.ts'
import { experimentWith, type InnerVitest, testsRunIn } from './inner-vitest.ts'
import { promptNotReceived, rewriteNotReceived, type Users } from './targets.ts'

/** One of the user's tests, as a task for the optimizer. */
export interface TestTask extends Pick<TestDescription, 'input' | 'expected' | 'holdout' | 'trials'> {
  name: string
  /** Shared by the tests that are one task under several variants. */
  sameTask?: string
  test: TestCase
}

/** A prompt, or several that go together, and the tests that use them. */
export interface PromptTarget extends Omit<Users, 'tests'> {
  group: PromptGroup
  tasks: TestTask[]
  /** Tests that a filter left out. They use the prompt too, so they must not break. */
  protectedTasks: TestTask[]
}

interface EvaluatorOptions {
  /** Holds every recording until the end, so that an interrupted run can resume from them. */
  workFolder: string
  dryRun: boolean
  onProgress(phase: string, runs: number): void
}

interface Run extends Pick<EvaluateRequest<TestTask>, 'task' | 'phase' | 'repeat'> {
  texts: Prompts
  evaluation?: Evaluation
}

const digestOf = (texts: Prompts): string => digest(JSON.stringify(Object.entries(texts).sort()))

/** The optimizer's `evaluate`: runs the user's tests with candidate prompts that exist only in memory. */
export function testEvaluator(
  { group, files, reaching, tasks, protectedTasks }: PromptTarget,
  { vitest, address, recorded }: InnerVitest,
  { workFolder, dryRun, onProgress }: EvaluatorOptions,
): { evaluate(run: Run): Promise<Evaluation>; snapshotsOf(texts: Prompts): FileChange[] } {
  const { root } = vitest.config
  /** Every confirmation run, and the snapshots that it staged: none if the agent threw. */
  const confirmed: (Run & { snapshots?: { staged: string; file: string }[] })[] = []
  const queue: Run[] = []
  let batch: Promise<void> | undefined
  let runs = 0
  let hasTraces = false

  /** One run of Vitest has one text for each prompt, and runs each test once. */
  async function runAll(waiting: Run[]): Promise<void> {
    const waves = groupBy(waiting, (run) => {
      const alike = waiting.filter(
        ({ task, texts }) => task === run.task && isDeepStrictEqual(texts, run.texts),
      )
      return `${digestOf(run.texts)} ${alike.indexOf(run)}`
    })
    for (const wave of waves.values()) await runWave(wave)
  }

  async function runWave(wave: Run[]): Promise<void> {
    const { texts, phase } = wave[0] as Run
    // The baseline is the snapshots themselves. Every other run gets a folder of its own.
    const staged = phase === 'baseline' ? [] : wave
    const stages = Object.fromEntries(
      staged.map(({ task, repeat }) => [task.test.id, join(workFolder, `${digestOf(texts)}-${repeat}`)]),
    )
    const experiment = { ...experimentWith(files, texts), stages, readOnly: dryRun && !staged.length }
    const specifications = onlyTests(
      vitest,
      wave.map(({ task }) => task.test),
    )
    await runExperiment(vitest, specifications, { ...experiment, mode: 'update', address })

    // A new prompt can break loading, as when a template that is compiled on import cannot parse it.
    const isChanged = Object.keys(experiment.files).length > 0
    const broken = specifications.filter(({ testModule }) => isChanged && testModule?.errors().length)
    const tests = specifications.flatMap((own) => (broken.includes(own) ? [] : testsRunIn(own)))
    for (const file of tests.flatMap(recordedBy)) recorded.add(file)
    for (const run of wave) {
      const { id, module } = run.task.test
      const test = tests.find((result) => result.id === id)
      const [error] = broken.find(({ moduleId }) => moduleId === module.moduleId)?.testModule?.errors() ?? []
      if (test) run.evaluation = evaluationOf(test, run, stages[id])
      else if (error) {
        const failure = `The agent failed to load with this prompt: ${messageOf(error)}`
        run.evaluation = { score: 0, passed: false, failure, feedback: failure }
        if (phase === 'confirmation') confirmed.push(run)
      } else
        throw new TracegateError(
          'config',
          `"${run.task.name}" captured no trace this time, so it cannot be compared.`,
        )
    }
    runs += wave.length
    checkReceived(tests)
    onProgress(phase, runs)
  }

  /** Throws if the candidate prompts are not reaching the model, before more is spent on them. */
  function checkReceived(tests: TestCase[]): void {
    for (const test of tests) {
      for (const [name, place] of Object.entries(group)) {
        const received = test.meta().tracegateDescription?.received[name]
        if (received === 'original') throw rewriteNotReceived(place, test.fullName, root)
        if (received) reaching.add(name)
      }
    }
    hasTraces ||= tests.some((test) => test.meta().tracegate?.trials.length)
    // An agent may use a prompt for only some tasks, so wait until every task has run.
    if (!reaching.size && hasTraces && runs >= tasks.length + protectedTasks.length)
      throw promptNotReceived(group, root)
  }

  function evaluationOf(test: TestCase, run: Run, stage: string | undefined): Evaluation {
    const { trials = [], error } = test.meta().tracegate ?? {}
    throwIfOutsideError({ error, trials })
    const locate = ({ file }: TrialRecord): string => (stage ? stagedFile(stage, file) : resolve(root, file))
    const { state, errors } = test.result()
    const evaluation = {
      score: trials.length ? mean(trials.map(({ score }) => score)) : 0,
      passed: state === 'passed',
    }
    if (run.phase === 'confirmation') {
      const snapshots = trials.map((trial) => ({ staged: locate(trial), file: resolve(root, trial.file) }))
      confirmed.push(error?.code === 'agent' ? run : { ...run, snapshots })
      // The rewriter only needs feedback on a failure.
      if (evaluation.passed) return evaluation
    }

    const onDisk = trials.filter(({ source }) => stage || !dryRun || source === 'replayed')
    const traces = onDisk.map((trial) => traceOf(locate(trial), trial))
    const worst = traces.find((_, index) => !onDisk[index]?.passed) ?? traces[0]
    const failure = errors?.map(({ message }) => withoutFalseAlarmLine(message)).join('\n')
    // Vitest cuts the values in a message short.
    const wanted = errors?.find(({ diff }) => diff)?.expected
    const told = wanted ? `${failure}\nExpected: ${wanted}` : failure
    return { ...evaluation, traces, failure, feedback: worst ? describeTrace(worst, told) : told }
  }

  return {
    /** Requests made in the same tick share a run of Vitest. */
    async evaluate(run) {
      if (queue.push(run) === 1) batch = nextTurn().then(() => runAll(queue.splice(0)))
      await batch
      return run.evaluation as Evaluation
    },
    /** The snapshots to keep with confirmed prompts. The first confirmation run is kept, even if it failed. */
    snapshotsOf: (texts) =>
      [...tasks, ...protectedTasks].flatMap((task) => {
        const first = confirmed.find((run) => run.task === task && isDeepStrictEqual(run.texts, texts))
        if (first && !first.snapshots)
          throw new TracegateError(
            'input',
            `The agent threw on "${task.name}" with the new prompt, so there is no snapshot to keep. Nothing was changed.`,
          )
        return first?.snapshots?.map(({ staged, file }) => ({ file, content: readFileSync(staged) })) ?? []
      }),
  }
}

function traceOf(file: string, { findings, score }: TrialRecord): Trace {
  const trace = analyzed(viewRun(parseTrace(readFileSync(file, 'utf8'), file)))
  return { ...trace, analysis: { ...trace.analysis, findings, score } }
}
