import { callText } from '../../analysis/passages.ts'
import type { Finding, Trace } from '../../analysis/types.ts'
import type { ToolCall } from '../../trace/view.ts'
import { groupBy } from '../../util/group-by.ts'
import { oneLine, plural, sections } from '../../util/text.ts'
import { volatileIn } from '../diff/past-volatile.ts'
import { firstOf } from '../groups.ts'
import { agentsOf, type Highlight, type TimelineEntry, timelineOf } from '../timeline.ts'
import { formatCost, formatCount, formatMs } from '../units.ts'
import { formatScore } from './analysis.ts'
import { paragraph, type Terminal } from './terminal.ts'
import { fit, type WrappedLine, widthOf, wrap } from './width.ts'

const STYLES = {
  prompt: { color: 'dim', lines: 4 },
  tools: { color: 'dim', lines: 4 },
  history: { color: 'dim', lines: 4 },
  asked: { color: 'yellow', lines: 6 },
  user: { color: 'blue', lines: 12 },
  thinking: { color: 'magenta', lines: 8 },
  reply: { color: 'green', lines: 20 },
  call: { color: 'cyan', lines: 6 },
  result: { color: 'dim', lines: 4 },
  error: { color: 'red', lines: 4 },
} as const satisfies Record<TimelineEntry['kind'], object>

const MARGIN = '  thinking  '.length

function formatHeading(trace: Trace, terminal: Terminal): string {
  const { id = 'trace', status, model, steps, toolCalls, usage, ms } = trace
  const agents = new Set(steps.map(({ agent }) => agent))
  const facts = [
    status,
    model && oneLine(model, 80),
    agents.size > 1 && plural(agents.size, 'agent'),
    plural(steps.length, 'step'),
    plural(toolCalls.length, 'tool call'),
    usage.totalTokens && `${formatCount(usage.totalTokens)} tokens, ${formatCost(usage.usd)}`,
    ms && formatMs(ms),
  ]
  return [
    terminal.colors.bold(paragraph(oneLine(id, 200), terminal)),
    paragraph(facts.filter(Boolean).join(', '), terminal),
  ].join('\n')
}

/** A run step by step, with carets under the evidence. Long passages are cut unless `isFull`. */
export function formatTimeline(trace: Trace, terminal: Terminal, isFull: boolean): string {
  const { colors } = terminal
  const { findings, hints } = trace.analysis
  const lines: string[] = []
  const agents = agentsOf(trace)
  let step = 0
  for (const entry of timelineOf(trace, findings)) {
    // The user's message comes before the heading of the step that answers it. So does a single agent's prompt.
    if (
      entry.step > step &&
      (entry.kind !== 'prompt' || agents.length) &&
      entry.kind !== 'user' &&
      entry.kind !== 'history'
    ) {
      step = entry.step
      const { ms } = trace.steps[step - 1] ?? {}
      const time = ms ? `  ${formatMs(ms)}` : ''
      const title = [`step ${step}`, ...agents.slice(step - 1, step)].join('  ')
      lines.push('', colors.bold(fit(title, terminal.columns - time.length)) + (time && colors.dim(time)))
    }
    if (entry.kind === 'user' && step) lines.push('')
    lines.push(formatEntry(entry, findings, terminal, isFull))
  }
  const describe = ({ pattern, severity, description, evidence }: Finding): string => {
    const place = evidence.length ? ` at step ${evidence.at(-1)?.step}` : ''
    return oneLine(`${pattern} (${severity})${place}: ${description}`, 500)
  }
  return sections(
    formatHeading(trace, terminal),
    lines.join('\n').replace(/^\n/, ''),
    formatScore(trace.analysis).replace(/.+/g, (line) => paragraph(line, terminal, 0, 8)),
    ...findings.map((finding, index) =>
      [
        colors.red(paragraph(`[${index + 1}] ${describe(finding)}`, terminal, 0, 4)),
        ...(finding.suggestion
          ? [paragraph(`Suggestion: ${oneLine(finding.suggestion, 600)}`, terminal, 4)]
          : []),
      ].join('\n'),
    ),
    hints.map((hint) => colors.dim(paragraph(`Hint of ${describe(hint)}`, terminal, 0, 4))).join('\n'),
    formatVolatile(trace, terminal, isFull),
  )
}

function formatVolatile(trace: Trace, terminal: Terminal, isFull: boolean): string {
  const lines = [...groupBy(volatileIn(trace), ({ kind }) => kind)].map(([kind, notes]) => {
    const values = notes.map(({ label, value }) => (label ? `${label} ${value}` : value))
    return paragraph(
      oneLine(`${kind}: ${firstOf(values, isFull ? Infinity : 8).join(', ')}`, Infinity),
      terminal,
      2,
      2,
    )
  })
  return lines.length ? ['Volatile values, which may differ on replay:', ...lines].join('\n') : ''
}

function formatEntry(entry: TimelineEntry, findings: Finding[], terminal: Terminal, isFull: boolean): string {
  const { colors, columns } = terminal
  const { kind, text, aside, marks } = entry
  const style = STYLES[kind]
  const margin = ' '.repeat(MARGIN)
  const lines = wrap(text.trimEnd() || '(nothing)', columns - MARGIN)
  const output: string[] = []
  let skipped = 0
  const noteSkipped = (): void => {
    if (skipped) output.push(margin + colors.dim(fit(`… ${plural(skipped, 'more line')}`, columns - MARGIN)))
    skipped = 0
  }
  for (const [index, line] of lines.entries()) {
    const end = lines[index + 1]?.start ?? text.length
    const touching = marks.filter((mark) => mark.start < end && mark.end > line.start)
    const isLead = index < style.lines || lines.length === style.lines + 1
    if (!isFull && !isLead && !touching.length) {
      skipped++
      continue
    }
    noteSkipped()
    const label = index ? margin : `  ${colors[style.color](kind.padEnd(MARGIN - 2))}`
    output.push((label + line.text).trimEnd())
    const carets = caretsUnder(line, touching)
    if (carets) output.push(margin + colors.red(carets))
    for (const { finding, note } of touching.filter((mark) => mark.end <= end)) {
      const caption = `[${finding + 1}] ${findings[finding]?.pattern}${note ? `: ${note}` : ''}`
      output.push(colors.red(paragraph(oneLine(caption, 300), terminal, MARGIN, 4)))
    }
  }
  noteSkipped()
  return [...output, ...(aside ? [margin + colors.dim(`(${aside})`)] : [])].join('\n')
}

function caretsUnder({ text, start }: WrappedLine, marks: Highlight[]): string {
  const columnOf = (offset: number): number =>
    widthOf(text.slice(0, Math.max(0, text.search(/\S/), offset - start)))
  return marks
    .toSorted((a, b) => a.start - b.start)
    .reduce((carets, mark) => carets.padEnd(columnOf(mark.start)).padEnd(columnOf(mark.end), '^'), '')
    .trimEnd()
}

/** The calls alone, one a line. */
export function formatCalls(trace: Trace, terminal: Terminal, isFull: boolean): string {
  const { colors, columns } = terminal
  const digits = String(trace.steps.length).length
  const agentOf = ({ step }: ToolCall): string => trace.steps[step - 1]?.agent ?? ''
  const agentWidth = agentsOf(trace).length
    ? trace.toolCalls.reduce((most, call) => Math.max(most, widthOf(agentOf(call)) + 2), 0)
    : 0
  const lines = trace.toolCalls.map((call) => {
    const outcome = call.isError
      ? 'error'
      : call.output === undefined
        ? 'no result'
        : call.cached
          ? 'cached'
          : 'ok'
    const agent = agentWidth ? agentOf(call) + ' '.repeat(agentWidth - widthOf(agentOf(call))) : ''
    const lead = `step ${String(call.step).padEnd(digits)}  ${agent}`
    const label = outcome.padEnd('no result  '.length)
    const room = Math.max(columns - widthOf(lead) - label.length, 1)
    const text = isFull ? oneLine(callText(call), Infinity) : fit(oneLine(callText(call), room), room)
    return colors.dim(lead) + (call.isError ? colors.red(label) : label) + text
  })
  return sections(formatHeading(trace, terminal), lines.join('\n'))
}
