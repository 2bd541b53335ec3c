import { createHash } from 'node:crypto'
import { describeEdit, describeOutcome, describeStop } from '../../optimize/outcome-text.ts'
import type { OptimizationSummary } from '../../optimize/summary.ts'
import type { OutputFile } from '../../run/output-file.ts'
import type { Run } from '../../trace/view.ts'
import { withLineFeeds } from '../../util/text.ts'
import baseStyle from '../browser/base.css?inline'
import chartStyle from '../browser/charts.css?inline'
import script from '../browser/main.ts?inline'
import tableStyle from '../browser/tables.css?inline'
import traceStyle from '../browser/trace.css?inline'
import { iterationHunks, promptHunks } from '../prompt-hunks.ts'
import type { RunSummary } from '../run/summary.ts'
import { type Compared, comparisonsOf } from './comparisons.ts'
import type { Comparison, Detail, OptimizationData, OverviewRow, ReportData } from './data.ts'
import type { ReportItem } from './items.ts'
import { withChangedWords } from './prompt-diff.ts'

export interface ReportContent {
  items: AsyncIterable<ReportItem> | Iterable<ReportItem>
  summary?: RunSummary
  optimizations: OptimizationSummary[]
  /** When the run ended, or else now. */
  time: number
}

// A browser normalizes line endings before it checks the policy's hash, so this must too.
const style = withLineFeeds([baseStyle, tableStyle, traceStyle, chartStyle].join(''))
const hashOf = (source: string): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`

// The policy is a second line of defence: nothing but our own script and style can run, and nothing can load.
const HEAD = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tracegate report</title>
<style>${style}</style>
</head>
<body>
<noscript>This report needs JavaScript.</noscript>
`

/**
 * A script element that holds JSON. Every "<" is escaped,
 * so that no text can end the element or open a comment.
 */
function dataElement(id: string, data: Comparison | Detail | ReportData): string {
  return `<script type="application/json" id="${id}">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>\n`
}

/** Returns how many traces it wrote. */
export async function writeReport(file: OutputFile, content: ReportContent): Promise<number> {
  const { items, summary, time } = content
  const rows: OverviewRow[] = []
  const ids = new Set<string>()
  const prompts = new Map<string, number>()
  const elements: Buffer[] = []
  const compared: Compared[] = []
  for await (const { row, detail, run } of items) {
    if (ids.has(row.id)) row.id += `-${ids.size}`
    ids.add(row.id)
    if (row.taskId)
      compared.push({ index: rows.length, row, entries: detail.entries, run: run && withoutExchanges(run) })
    rows.push(row)
    elements.push(Buffer.from(dataElement(`trace-${row.id}`, withSharedPrompt(detail, prompts))))
  }
  const edits = new Map<string, number>()
  const comparisons = new Map(comparisonsOf(compared, (...texts) => indexIn(edits, JSON.stringify(texts))))
  for (const [id, comparison] of comparisons)
    elements.push(Buffer.from(dataElement(`comparison-${id}`, comparison)))
  for (const row of rows)
    for (const key of ['taskId', 'variantsId'] as const)
      if (!comparisons.has(row[key] ?? '')) row[key] = undefined
  const data = {
    time,
    summary,
    rows,
    prompts: [...prompts.keys()],
    diffs: [...edits.keys()].map((texts) =>
      promptHunks(...(JSON.parse(texts) as [string, string])).map(withChangedWords),
    ),
    optimizations: content.optimizations.map(withText),
  }
  // The traces come last, so that the overview is usable while the browser is still reading them.
  const start = `${HEAD}${dataElement('report', data)}<script>${script}</script>\n`
  file.write(Buffer.concat([Buffer.from(start), ...elements, Buffer.from('</body>\n</html>\n')]))
  // Rows for a failed file or hook have no status, and are not counted as traces.
  return rows.filter(({ status }) => status).length
}

/** Runs are kept until all are read, and a comparison needs few of their events. */
const withoutExchanges = (run: Run): Run => ({
  ...run,
  events: run.events.filter(({ name }) => name === 'trace.start' || name === 'prompt'),
})

/** Numbers each distinct text, in the order that they come. */
function indexIn(texts: Map<string, number>, text: string): number {
  const index = texts.get(text) ?? texts.size
  texts.set(text, index)
  return index
}

function withSharedPrompt(detail: Detail, prompts: Map<string, number>): Detail {
  const [first, ...rest] = detail.entries
  if (first?.kind !== 'prompt') return detail
  return { ...detail, prompt: indexIn(prompts, first.text), entries: [{ ...first, text: '' }, ...rest] }
}

function withText(summary: OptimizationSummary): OptimizationData {
  return {
    ...summary,
    conclusion: [
      ...describeOutcome(summary).split('\n'),
      ...(summary.edits ?? []).map(describeEdit),
      describeStop(summary.stopReason),
    ],
    diffs: summary.history.map((iteration) =>
      iterationHunks(summary.history[0] ?? iteration, iteration).map(withChangedWords),
    ),
  }
}
