import { PATTERN_NAMES } from '../analysis/patterns.ts'
import { SEVERITIES, type Trace } from '../analysis/types.ts'
import { whyCutOff, whyUnchecked } from '../analysis/unchecked.ts'
import type { JudgeSettings } from '../calibrate/verdicts.ts'
import { runsIn } from '../import/read-traces.ts'
import { formatAnalysis, PARTLY_CHECKED } from '../report/terminal/analysis.ts'
import type { OutputFile } from '../run/output-file.ts'
import { eventsNamed } from '../trace/events.ts'
import type { Run } from '../trace/view.ts'
import { TracegateError } from '../util/errors.ts'
import type { Flag, FlagValues } from '../util/flags.ts'
import { didYouMean, is } from '../util/options.ts'
import { oneLine, plural } from '../util/text.ts'
import { AGENT_FLAGS, agentFiles, captureFromFlags } from './capture.ts'
import { checkNeeds, EXIT_ERROR, EXIT_GATE } from './command.ts'
import { JUDGE_FLAGS, judgeFrom, MODEL_FLAGS } from './model-flags.ts'
import { print, printJson, warn } from './output.ts'
import { defineTraceCommand, type RedactedRun, type Secrets } from './secrets.ts'
import { FILES_USAGE, filesAndOutput, sourcesFor } from './trace-files.ts'

const FLAGS = {
  json: { help: 'Print one JSON line for each trace' },
  output: { value: 'FILE', short: 'o', help: 'Write the report to a file' },
  threshold: { value: 'N', number: is.score, help: 'Exit 1 if a trace scores below N' },
  'fail-on': {
    value: 'WHAT',
    multiple: true,
    help: 'Exit 1 on this pattern (hallucination), this severity or worse (high), or any finding (any)',
  },
  judge: { help: 'Also ask a model to judge each trace' },
  ...JUDGE_FLAGS,
  ...MODEL_FLAGS,
  task: { value: 'TASK', help: 'Run an agent on this task, and analyze that run instead of files' },
  ...AGENT_FLAGS,
} as const satisfies Record<string, Flag>

const ADD_JUDGE = 'Add --judge --model ID'

type Flags = FlagValues<typeof FLAGS>

/** `notJudged` says why the judge gave no verdict, so that the analysis is the rules' alone. */
type Reported = Trace & { notJudged?: string }

export const command = defineTraceCommand({
  usage: FILES_USAGE,
  example: 'tracegate analyze logs/*.jsonl --fail-on hallucination',
  flags: FLAGS,
  async run(sources, flags, secrets) {
    const gate = gateFrom(flags)
    const judge = flags.judge ? judgeFrom(flags) : undefined
    const { runs, output } = await runsFrom(sources, flags, secrets)
    const file = output?.isStandardOutput ? undefined : output?.open()
    const write = async (text: string): Promise<boolean> => {
      file?.append(`${text}\n`)
      return Boolean(file) || (flags.json ? printJson : print)(text)
    }
    const hasGate = flags.threshold !== undefined || flags['fail-on'] !== undefined

    const totals = { traces: 0, flagged: 0, failed: 0, unscored: 0, unjudged: 0, scored: 0, points: 0 }
    let lacksJudge = false
    try {
      for await (const run of judge ? judged(runs, secrets, judge) : byRules(runs, secrets)) {
        const { analysis, notJudged } = run
        const note = notJudged ? `\n\n  Not judged: ${notJudged}` : ''
        const isRead = await write(flags.json ? jsonLine(run) : `${formatAnalysis(run, analysis)}${note}\n`)
        if (notJudged) warn(`${oneLine(run.id ?? '', 200)} has no verdict. ${notJudged}`)
        const failure = notJudged && hasGate ? 'it was not judged' : gate(run)
        if (failure) warn(`${oneLine(run.id ?? '', 200)} fails: ${failure}.`)
        totals.traces++
        lacksJudge ||= !judge && !eventsNamed(run.events, 'judge').length
        if (notJudged) totals.unjudged++
        else if (!analysis.unscored) {
          totals.scored++
          totals.points += analysis.score
        }
        if (analysis.findings.length) totals.flagged++
        if (analysis.unscored) totals.unscored++
        if (failure) totals.failed++
        // If the output pipe has closed, continue only while a gate could still fail.
        if (!isRead && (!hasGate || totals.failed)) break
      }
      const { traces, flagged, unscored, unjudged, scored, points } = totals
      const facts = [
        plural(traces, 'trace'),
        `${flagged} with findings`,
        unscored && `${unscored} only partly read`,
        unjudged && `${unjudged} not judged`,
        scored && `mean score ${Math.round(points / scored)}`,
      ]
      if (!flags.json && lacksJudge) await write(`With no judge, ${PARTLY_CHECKED}. ${ADD_JUDGE}`)
      if (!flags.json) await write(`${facts.filter(Boolean).join(', ')}.`)
      file?.commit()
    } finally {
      file?.discard()
    }
    return totals.unjudged ? EXIT_ERROR : totals.failed ? EXIT_GATE : 0
  },
})

function jsonLine({ id, status, steps, toolCalls, thinking, analysis, notJudged }: Reported): string {
  const stats = { steps: steps.length, toolCalls: toolCalls.length, thinkingBlocks: thinking.length }
  return JSON.stringify({ id, status, stats, notJudged, ...analysis })
}

async function* byRules(runs: AsyncIterable<Run>, secrets: Secrets): AsyncGenerator<Reported> {
  for await (const run of runs) yield secrets.hideIn(run).analyzed()
}

/** Reads every run first, so that a bad file or too low a limit costs nothing. */
async function* judged(
  source: AsyncIterable<Run>,
  secrets: Secrets,
  settings: JudgeSettings,
): AsyncGenerator<Reported> {
  const runs: RedactedRun[] = []
  for await (const run of source) runs.push(secrets.hideIn(run))
  const { verdictsOn } = await import('../calibrate/verdicts.ts')
  const { results, stop } = verdictsOn(
    runs.map(({ run }) => run),
    settings,
  )
  try {
    for (const [index, pending] of results.entries()) {
      const [{ analyzed }, result] = [runs[index] as RedactedRun, await pending]
      yield 'error' in result
        ? { ...analyzed([]), notJudged: oneLine(secrets.redactor().text(result.error), 1000) }
        : analyzed([result.verdict])
    }
  } finally {
    stop()
  }
}

/** Checks the arguments and the output file. No model is called until `runs` is read. */
async function runsFrom(
  sources: string[],
  flags: Flags,
  secrets: Secrets,
): Promise<{ runs: AsyncIterable<Run>; output?: OutputFile }> {
  const { task } = flags
  const hasTask = task !== undefined
  checkNeeds(flags, AGENT_FLAGS, 'task')
  checkNeeds(flags, MODEL_FLAGS, 'judge', 'task')
  checkNeeds(flags, JUDGE_FLAGS, 'judge')
  if (hasTask && sources.length)
    throw new TracegateError('config', 'Give analyze either files or --task, not both.')

  const named = hasTask ? [] : sourcesFor('analyze', sources)
  const { files, output } = await filesAndOutput(named, flags.output, {
    inputs: [...agentFiles(flags), ...secrets.files],
  })
  async function* captured(task: string): AsyncGenerator<Run> {
    yield { ...(await captureFromFlags(task, flags, secrets)), id: task }
  }
  return { runs: hasTask ? captured(task) : runsIn(files), output }
}

/** Says why an analysis fails the gate, if it does. */
function gateFrom(flags: Flags): (trace: Trace) => string | undefined {
  const { threshold } = flags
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

  return (trace) => {
    const { score, findings, unassessed, unscored } = trace.analysis
    if (threshold !== undefined && unscored) return unscored
    if (threshold !== undefined && score < threshold) return `its score of ${score} is below ${threshold}`
    const finding = findings.find(
      ({ pattern, severity }) => triggers.includes(pattern) || severities.includes(severity),
    )
    if (finding) return `it has ${finding.pattern} (${finding.severity})`
    // A trace that could not be checked fails the gate.
    if (unscored && triggers.length) return unscored
    if (threshold || severities.length) {
      const reason = whyUnchecked(trace, () => ADD_JUDGE)
      if (reason) return reason
    }
    const unchecked = named.find((name) => unassessed[name])
    if (unchecked)
      return `${unchecked} could not be checked, as ${unassessed[unchecked]}${trace.steps.length ? `. ${ADD_JUDGE}` : ''}`
    return named.length ? whyCutOff(trace) : undefined
  }
}
