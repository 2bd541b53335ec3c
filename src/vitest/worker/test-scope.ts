import { dirname, join } from 'node:path'
import type { RunnerTestFile, TestContext } from 'vitest'
import { analyzeOffline } from '../../analysis/analyze.ts'
import { ignoreCode } from '../../analysis/ignore.ts'
import type { Ignore } from '../../analysis/options.ts'
import { PATTERN_NAMES } from '../../analysis/patterns.ts'
import { modelEnv } from '../../providers/model-env.ts'
import { cacheFolder } from '../../report/run/last-run.ts'
import type { TaskMeta, TrialRecord } from '../../report/run/record.ts'
import { type RunEnvironment, redactorFor } from '../../run/environment.ts'
import { runTask } from '../../run/run-task.ts'
import { scoredBy } from '../../run/scoring.ts'
import type { TaskOptions, TaskRun } from '../../run/task.ts'
import { snapshotFolder, snapshotName, stagedFile } from '../../snapshot/names.ts'
import { eventsNamed } from '../../trace/events.ts'
import { formatTrace } from '../../trace/jsonl.ts'
import { type Redactor, withoutNumbering } from '../../trace/redact.ts'
import { totalSpend, viewRun } from '../../trace/view.ts'
import { Cancellation } from '../../util/deadline.ts'
import { isTracegateError, messageOf } from '../../util/errors.ts'
import { displayPath, writeAtomically } from '../../util/files.ts'
import { once } from '../../util/once.ts'
import type { WorkerSettings } from '../protocol.ts'
import { commandFor, keepTrace } from './annotations.ts'
import { inputFiles } from './inputs.ts'
import { seeThrough } from './matchers/secret-aware.ts'
import { activeTests, noteUnrecorded, workerLimits } from './outbound.ts'
import { identityOf, namesOf, ownStem } from './own-stem.ts'
import { rememberSecret } from './redact-errors.ts'
import { unownedBeside } from './renamed.ts'
import { workerSettings } from './settings.ts'
import { sourceOf } from './task-location.ts'
import { describeTest } from './test-description.ts'

/** Where an eval file's snapshots are, and the command that records them. */
const placesOf = once((file: RunnerTestFile): { folder: string; shownFolder: string; command: string } => {
  const { root, isRerun } = workerSettings()
  const folder = snapshotFolder(file.filepath)
  const command = `${commandFor(file)} -u${isRerun ? ' (or press u)' : ''}`
  return { folder, shownFolder: displayPath(folder, root), command }
})

/** One attempt at one test: finds its snapshots, and notes what happened for the reporter. */
export class TestScope {
  readonly meta: TaskMeta = { trials: [] }
  readonly environment: RunEnvironment
  readonly redactor: Redactor
  /** A snapshot stem to use in place of the test's own: see `inheritedStem`. */
  stem: string | undefined
  readonly #test: TestContext['task']
  readonly #settings: WorkerSettings = workerSettings()
  #captures = 0

  constructor({ task, signal }: TestContext) {
    const { root, envFolders, redact, prices, http, model, judge } = this.#settings
    // On Vitest 4, the signal of an attempt that timed out stays aborted during the retry.
    const cancellation = Cancellation.following(signal.aborted ? undefined : signal)
    this.environment = {
      root,
      envFolders,
      source: () => sourceOf(task.file),
      imageFiles: { folder: dirname(task.file.filepath), onFile: (file) => inputFiles.add(file) },
      redact,
      prices,
      http,
      limits: workerLimits(),
      cancellation,
      env: modelEnv(),
      onUnrecorded: noteUnrecorded,
      onSecret: rememberSecret,
      onHidden: seeThrough,
    }
    this.redactor = redactorFor(this.environment, model, judge)
    this.#test = task
    task.meta.tracegate = this.meta
    activeTests.add(cancellation)
  }

  close(): void {
    activeTests.delete(this.environment.cancellation)
  }

  /** Without `trial`, this is the test's next `captureTrace`. `ofEval` is the part of `ignore` that tasks share. */
  async capture(
    given: TaskOptions,
    trial?: number,
    ofEval: readonly Ignore[] = [],
  ): Promise<TaskRun & { record: TrialRecord }> {
    const { mode, experiment, mutation, newSnapshots, ignore = [] } = this.#settings
    // The plugin may name a pattern that only other evals have.
    const patterns = [...PATTERN_NAMES, ...(given.patterns ?? []).map(({ name }) => name)]
    const ofPlugin = ignore.filter(({ pattern }) => patterns.includes(pattern))
    const options = { ...given, ignore: [...ofPlugin, ...(given.ignore ?? [])] }
    const test = this.#test
    const names = namesOf(test)
    const stem = this.stem ?? ownStem(test, this.redactor)
    const { folder, shownFolder, command } = placesOf(test.file)
    const name = snapshotName(stem, trial ? 1 : ++this.#captures, trial ?? 1)
    const [file, shownFile] = [join(folder, name), `${shownFolder}/${name}`]
    const stage = experiment?.stages[test.id]
    const identity = { ...identityOf(test), trial }

    let captured: TaskRun | undefined
    try {
      captured = await runTask(options, this.environment, {
        file: stage ? stagedFile(stage, shownFile) : file,
        shownFile,
        mode,
        writes: mutation || experiment?.readOnly ? 'nothing' : experiment && 'recordings',
        isNew: newSnapshots?.includes(shownFile),
        comparedWith: experiment || mode === 'live' ? file : undefined,
        name: names.join(' > '),
        command,
        identity,
        formerly: stage
          ? undefined
          : () => unownedBeside(test, this.redactor).candidates(file, identity, options, this.redactor),
      })
      keepTrace(test, captured.trace, trial)
      return { ...captured, record: Object.assign(this.#note(captured, shownFile, ofEval), { trial }) }
    } catch (error) {
      this.meta.error ??= { code: isTracegateError(error) ? error.code : 'agent', message: messageOf(error) }
      throw error
    } finally {
      if (experiment) {
        test.meta.tracegateDescription = describeTest(
          test.meta.tracegateDescription,
          options,
          captured?.trace,
          this.redactor,
          experiment,
        )
      }
    }
  }

  #note(
    {
      trace,
      source,
      reused,
      baseline,
      storedOutcome,
      flaky,
      followsPass,
      notes,
      metOutage,
      options,
      scoring,
      unusedIgnore,
      newVerdicts,
    }: TaskRun,
    shownFile: string,
    ofEval: readonly Ignore[],
  ): TrialRecord {
    const { score, basis, scores, findings, advisory, thinkingWithheld } = trace.analysis
    const { totalTokens: tokens, usd } = totalSpend(trace.events)
    const record: TrialRecord = {
      file: shownFile,
      source,
      status: trace.status,
      passed: false,
      score,
      basis,
      findings,
      scored: scoredBy(trace, this.redactor.value(scoring)),
      ...(advisory.length > 0 && { advisory }),
      ...(notes.length > 0 && { notes }),
      ...(reused && { reused }),
      ...(flaky && { flaky }),
      ...(followsPass && { followsPass }),
      ...(metOutage && { metOutage }),
      ...(thinkingWithheld && { thinkingWithheld }),
      tokens,
      usd,
      ms: trace.ms,
    }
    if (options.judge === undefined && options.decidedBy !== 'rules') record.lacksJudge = true
    if (options.isDefaultJudge && newVerdicts.length) {
      const spend = totalSpend(newVerdicts)
      record.defaultJudge = { tokens: spend.totalTokens, usd: spend.usd }
    }
    const { ignore: ofPlugin = [] } = this.#settings
    const { ignore: applied = [] } = options
    if (ofPlugin.length || applied.length)
      record.ignore = [...new Set([...ofPlugin, ...applied])].map((entry) => ({
        on: ofPlugin.includes(entry) ? 'plugin' : ofEval.includes(entry) ? 'eval' : 'task',
        code: ignoreCode(entry, (text) => withoutNumbering(this.redactor.text(text))),
        isUsed: applied.includes(entry) && !unusedIgnore.includes(entry),
      }))
    if (options.scorers?.length)
      record.scorers = Object.fromEntries(options.scorers.map(({ name }) => [name, scores[name] ?? 0]))
    // On a retry, the stored outcome is that of the attempt before.
    if (storedOutcome && !this.#test.result?.retryCount)
      record.baselineOutcome = { passed: storedOutcome.passed, scorers: storedOutcome.scorers }
    if (source === 'live') {
      const copy = stagedFile(join(cacheFolder(this.#settings.root), 'live'), shownFile)
      writeAtomically(copy, formatTrace(trace.events))
      record.file = displayPath(copy, this.#settings.root)
      const before =
        baseline &&
        analyzeOffline(viewRun(baseline), options, options.judge ? eventsNamed(baseline, 'judge') : [])
      // Scores with and without a judge are not on one scale.
      if (before?.basis === basis) record.baselineScore = before.score
    }
    this.meta.trials.push(record)
    return record
  }
}
