import type { Trace } from '../../analysis/types.ts'
import { mean, sum } from '../../stats/basic.ts'
import { eventsNamed } from '../../trace/events.ts'
import { groupBy } from '../../util/group-by.ts'
import { oneLine, plural, sections } from '../../util/text.ts'
import { firstOf } from '../groups.ts'
import type { Table } from '../table.ts'
import { formatCost, formatCount, formatMs, formatPercent, NONE, totalUsd } from '../units.ts'
import { formatTable } from './table.ts'
import { paragraph, type Terminal } from './terminal.ts'

const MAX_ROWS = 30

/** The figures of one trace. The text is left out, so that thousands of traces fit in memory. */
export interface TraceStats {
  steps: { input: number; output?: number; ms?: number }[]
  isEstimated: boolean
  calls: { name: string; isError: boolean; cached: boolean; ms?: number }[]
  cacheMisses: number
  usage: Trace['usage']
  ms: number | undefined
  diagnostics: Trace['analysis']['diagnostics']
}

export function statsOf({ steps, toolCalls, events, usage, ms, analysis }: Trace): TraceStats {
  return {
    steps: steps.map((step, index) => ({
      input: analysis.inputTokens.byStep[index] ?? 0,
      output: step.usage?.outputTokens,
      ms: step.ms,
    })),
    isEstimated: analysis.inputTokens.estimated,
    calls: toolCalls.map(({ name, isError, cached = false, ms }) => ({ name, isError, cached, ms })),
    cacheMisses: eventsNamed(events, 'cache.miss').length,
    usage,
    ms,
    diagnostics: analysis.diagnostics,
  }
}

/** Time and tokens by step, use by tool, cache hits and diagnostics, over all the traces together. */
export function formatStats(traces: TraceStats[], terminal: Terminal): string {
  const titled = (title: string, body: string): string =>
    `${terminal.colors.bold(paragraph(title, terminal))}\n${body}`
  const table = (whole: Table): string => {
    const { header, rows } = withoutEmptyColumns(whole)
    const rest = rows.length > MAX_ROWS ? `\n  and ${rows.length - MAX_ROWS} more` : ''
    return formatTable({ header, rows: rows.slice(0, MAX_ROWS) }, terminal) + rest
  }
  const list = (lines: string[]): string => lines.map((line) => paragraph(line, terminal, 2, 2)).join('\n')

  const remarks = [
    traces.length > 1 && 'means over the traces that reached each step',
    traces.some(({ isEstimated }) => isEstimated) && 'tokens estimated where none were logged',
  ].filter(Boolean)
  const [steps, tools] = [stepTable(traces), toolTable(traces)]
  return sections(
    paragraph(totalsOf(traces), terminal),
    steps.rows.length > 0 &&
      titled(`By step${remarks.length ? ` (${remarks.join('; ')})` : ''}`, table(steps)),
    tools.rows.length > 0 && titled('By tool', table(tools)),
    titled('Cache hits', list(cacheLines(traces))),
    titled('Diagnostics', list(diagnosticLines(traces))),
  )
}

/** Imported logs often have no times or usage. */
function withoutEmptyColumns({ header, rows }: Table): Table {
  const isUsed = (_: string, column: number): boolean => rows.some(({ cells }) => cells[column] !== NONE)
  return { header: header.filter(isUsed), rows: rows.map(({ cells }) => ({ cells: cells.filter(isUsed) })) }
}

function totalsOf(traces: TraceStats[]): string {
  const total = (pick: (trace: TraceStats) => number): number => sum(traces.map(pick))
  const [tokens, ms] = [total(({ usage }) => usage.totalTokens), total(({ ms = 0 }) => ms)]
  return [
    plural(traces.length, 'trace'),
    plural(traces.flatMap(({ steps }) => steps).length, 'step'),
    plural(traces.flatMap(({ calls }) => calls).length, 'tool call'),
    tokens && `${formatCount(tokens)} tokens, ${formatCost(totalUsd(traces.map(({ usage }) => usage)))}`,
    ms && formatMs(ms),
  ]
    .filter(Boolean)
    .join(', ')
}

function meanOf<Key extends string>(
  items: { [key in Key]?: number }[],
  key: Key,
  format: (value: number) => string,
): string {
  const known = items.flatMap((item): number | [] => item[key] ?? [])
  return known.length ? format(mean(known)) : NONE
}

function stepTable(traces: TraceStats[]): Table {
  const numbered = traces.flatMap(({ steps }) =>
    steps.map((step, index) => ({ ...step, index, growth: step.input / (steps[0]?.input || 1) })),
  )
  const all = [...groupBy(numbered, ({ index }) => String(index + 1))]
  // A long run is sampled rather than cut, as its end is where the growth shows.
  const every = Math.ceil((all.length - 1) / (MAX_ROWS - 1)) || 1
  const byStep = all.filter((_, index) => index % every === 0 || index === all.length - 1)
  return {
    header: ['Step', 'Traces', 'Time', 'Output', 'Input tokens', 'Growth'],
    rows: byStep.map(([step, steps]) => ({
      cells: [
        step,
        traces.length > 1 ? String(steps.length) : NONE,
        meanOf(steps, 'ms', formatMs),
        meanOf(steps, 'output', formatCount),
        meanOf(steps, 'input', formatCount),
        `×${mean(steps.map(({ growth }) => growth)).toFixed(1)}`,
      ],
    })),
  }
}

function toolTable(traces: TraceStats[]): Table {
  const calls = traces.flatMap((trace) => trace.calls)
  return {
    header: ['Tool', 'Calls', 'Errors', 'Cached', 'Mean time'],
    rows: [...groupBy(calls, ({ name }) => name)]
      .sort((a, b) => b[1].length - a[1].length)
      .map(([name, own]) => ({
        cells: [
          name,
          formatCount(own.length),
          formatCount(own.filter(({ isError }) => isError).length),
          formatCount(own.filter(({ cached }) => cached).length),
          meanOf(own, 'ms', formatMs),
        ],
      })),
  }
}

function cacheLines(traces: TraceStats[]): string[] {
  const share = (part: number, whole: number, noun: string): string =>
    whole
      ? `${formatCount(part)} of ${formatCount(whole)} ${noun} (${formatPercent(part / whole)})`
      : 'none logged'
  const hits = sum(traces.map(({ calls }) => calls.filter(({ cached }) => cached).length))
  const misses = sum(traces.map(({ cacheMisses }) => cacheMisses))
  const read = sum(traces.map(({ usage }) => usage.cacheReadTokens ?? 0))
  const input = sum(traces.map(({ usage }) => usage.inputTokens))
  return [
    `Tool cache: ${share(hits, hits + misses, 'calls')}`,
    `Prompt cache: ${share(read, input, 'input tokens')}`,
  ]
}

function diagnosticLines(traces: TraceStats[]): string[] {
  const all = traces.flatMap(({ diagnostics }, trace) => diagnostics.map((found) => ({ ...found, trace })))
  const lines = [...groupBy(all, ({ name }) => name)].map(([name, same]) => {
    const where =
      traces.length > 1
        ? `in ${new Set(same.map(({ trace }) => trace)).size} of ${traces.length} traces.`
        : firstOf(
            same.map(({ description }) => oneLine(description, 200)),
            3,
          ).join(' ')
    return `${name}: ${where} ${same[0]?.remedy}`
  })
  return lines.length ? lines : ['None.']
}
