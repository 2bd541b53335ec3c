import { resolve } from 'node:path'
import { analyzeOffline, analyzeRun } from '../analysis/analyze.ts'
import { PATTERN_NAMES } from '../analysis/patterns.ts'
import { type Analysis, SEVERITIES } from '../analysis/types.ts'
import { runsIn } from '../import/read-traces.ts'
import { filesOf, hasTraceExtension } from '../import/sources.ts'
import { formatAnalysis } from '../report/terminal/analysis.ts'
import { eventsNamed } from '../trace/events.ts'
import type { Run } from '../trace/view.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { PendingFile } from '../util/files.ts'
import { type Flag, type FlagValues, numberFlag } from '../util/flags.ts'
import { didYouMean, is } from '../util/options.ts'
import { oneLine, plural } from '../util/text.ts'
import { CAPTURE_FLAGS, captureFromFlags } from './capture.ts'
import { defineCommand, EXIT_GATE } from './command.ts'
import { askJudgeFrom } from './model-flags.ts'
import { print, printJson, warn } from './output.ts'

const FLAGS = {
  json: { help: 'Print one JSON line for each trace' },
  output: { value: 'FILE', short: 'o', help: 'Write the report here, not to standard output' },
  threshold: { value: 'N', help: 'Exit 1 if a trace scores below N' },
  'fail-on': {
    value: 'WHAT',
    multiple: true,
    help: 'Exit 1 on a finding of this pattern, of this severity or worse, or "any"',
  },
  judge: { help: 'Also ask a model to judge each trace' },
  task: { value: 'TASK', help: 'Run this task against the model, and analyze that run' },
  ...CAPTURE_FLAGS,
} as const satisfies Record<string, Flag>

type Flags = FlagValues<typeof FLAGS>

export const analyze = defineCommand({
  usage: 'FILE... [flags]    (files, folders, globs, or - for standard input)',
  example: 'tracegate analyze logs/*.jsonl --fail-on hallucination',
  flags: FLAGS,
  async run(sources, flags) {
    const gate = gateFrom(flags)
    const runs = await runsFrom(sources, flags)
    const ask = flags.judge ? await askJudgeFrom(flags) : undefined
    const file = flags.output === undefined ? undefined : new PendingFile(resolve(flags.output))
    const write = async (text: string): Promise<boolean> => {
      file?.append(`${text}\n`)
      return Boolean(file) || (flags.json ? printJson : print)(text)
    }
    const hasGate = flags.threshold !== undefined || flags['fail-on'] !== undefined

    const totals = { traces: 0, flagged: 0, failed: 0, unscored: 0, points: 0 }
    try {
      for await (const run of runs()) {
        const analysis = ask
          ? await analyzeRun(run, {}, ask)
          : analyzeOffline(run, {}, eventsNamed(run.events, 'judge'))
        const isRead = await write(
          flags.json ? jsonLine(run, analysis) : `${formatAnalysis(run, analysis)}\n`,
        )
        const failure = gate(analysis)
        if (failure) warn(`${oneLine(run.id ?? '', 200)} fails: ${failure}.`)
        totals.traces++
        totals.points += analysis.score
        if (analysis.findings.length) totals.flagged++
        if (analysis.unscored) totals.unscored++
        if (failure) totals.failed++
        // Once the output pipe is closed, go on only if a gate's verdict is still open.
        if (!isRead && (!hasGate || totals.failed)) break
      }
      const { traces, flagged, unscored, points } = totals
      const facts = [
        plural(traces, 'trace'),
        `${flagged} with findings`,
        unscored && `${unscored} not read whole`,
        traces > unscored && `mean score ${Math.round(points / (traces - unscored))}`,
      ]
      if (!flags.json) await write(`${facts.filter(Boolean).join(', ')}.`)
      file?.commit()
    } finally {
      file?.discard()
    }
    return totals.failed ? EXIT_GATE : 0
  },
})

function jsonLine({ id, status, steps, toolCalls, thinking }: Run, analysis: Analysis): string {
  const stats = { steps: steps.length, toolCalls: toolCalls.length, thinkingBlocks: thinking.length }
  return JSON.stringify({ id, status, stats, ...analysis })
}

/** Checks the arguments now, and spends nothing until the result is called. */
async function runsFrom(sources: string[], flags: Flags): Promise<() => AsyncGenerator<Run>> {
  const { task, judge, output } = flags
  if (task !== undefined) {
    if (sources.length) throw new TracegateError('config', 'Give analyze either files or --task, not both.')
    await checkOutput(output, [])
    return async function* () {
      yield { ...(await captureFromFlags(task, flags)), id: task }
    }
  }
  const agentFlag = (['system', 'tools', 'max-turns'] as const).find((name) => flags[name] !== undefined)
  if (agentFlag) throw new TracegateError('config', `--${agentFlag} needs --task.`)
  const modelFlag = (['model', 'base-url', 'api'] as const).find((name) => flags[name] !== undefined)
  if (modelFlag && !judge) throw new TracegateError('config', `--${modelFlag} needs --judge or --task.`)
  if (!sources.length && process.stdin.isTTY)
    throw new TracegateError('config', 'Name the traces to analyze: tracegate analyze FILE...')

  const files = await filesOf(sources.length ? sources : ['-'])
  await checkOutput(output, files)
  return () => runsIn(files)
}

async function checkOutput(output: string | undefined, inputs: { path: string }[]): Promise<void> {
  if (output === undefined) return
  const refusal = (why: string): TracegateError =>
    new TracegateError('config', `The report would replace ${output}, which ${why}. Choose another -o.`)
  if (inputs.some(({ path }) => resolve(path) === resolve(output))) throw refusal('is an input')
  // `-o *.jsonl` makes the first match the output. Its name cannot tell, as an earlier report may be JSONL too.
  if (await holdsTrace(output)) throw refusal('holds a trace')
}

async function holdsTrace(path: string): Promise<boolean> {
  if (!hasTraceExtension(path)) return false
  try {
    for await (const _ of runsIn([{ path }])) return true
  } catch (error) {
    if (!isTracegateError(error, 'input')) throw error
  }
  return false
}

/** Says why an analysis fails the gate, if it does. */
function gateFrom(flags: Flags): (analysis: Analysis) => string | undefined {
  const threshold = numberFlag('threshold', flags.threshold)
  if (threshold !== undefined && !is.score.accepts(threshold))
    throw new TracegateError('config', `--threshold takes ${is.score.expects}, not ${threshold}.`)
  const valid = [...PATTERN_NAMES, ...SEVERITIES, 'any']
  const triggers = (flags['fail-on'] ?? []).flatMap((list) => list.split(',')).map((word) => word.trim())
  const unknown = triggers.find((word) => !valid.includes(word))
  if (unknown !== undefined)
    throw new TracegateError(
      'config',
      `--fail-on takes a pattern, a severity or "any", not "${unknown}". ${didYouMean(unknown, valid)}`,
    )
  const lowest = SEVERITIES.findIndex((severity) => triggers.includes(severity) || triggers.includes('any'))
  const severities = lowest < 0 ? [] : SEVERITIES.slice(lowest)
  const named = PATTERN_NAMES.filter((name) => triggers.includes(name))

  return ({ score, findings, unassessed, unscored }) => {
    if (threshold !== undefined && unscored) return unscored
    if (threshold !== undefined && score < threshold) return `its score of ${score} is below ${threshold}`
    const finding = findings.find(
      ({ pattern, severity }) => triggers.includes(pattern) || severities.includes(severity),
    )
    if (finding) return `it has ${finding.pattern} (${finding.severity})`
    // A gate passes only what it could check.
    if (unscored && triggers.length) return unscored
    const isBlank = severities.length > 0 && PATTERN_NAMES.every((name) => unassessed[name])
    const unchecked = (isBlank ? PATTERN_NAMES : named).find((name) => unassessed[name])
    return unchecked && `${unchecked} could not be checked, as ${unassessed[unchecked]}`
  }
}
