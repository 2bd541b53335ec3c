import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { runsIn } from '../import/read-traces.ts'
import { filesOf, hasTraceExtension } from '../import/sources.ts'
import { readSummaries } from '../optimize/artifacts.ts'
import { DEFAULT_ARTIFACTS_DIR } from '../optimize/options.ts'
import type { OptimizationSummary } from '../optimize/summary.ts'
import { itemOfTrace, itemsOfRun, type ReportItem } from '../report/html/items.ts'
import { type ReportContent, writeReport } from '../report/html/page.ts'
import { loadLastRun } from '../report/run/last-run.ts'
import { summarizeRun } from '../report/run/summary.ts'
import { analyzed } from '../run/standalone.ts'
import { TracegateError } from '../util/errors.ts'
import { plural } from '../util/text.ts'
import { defineCommand } from './command.ts'

const DEFAULT_OUTPUT = 'tracegate-report.html'

export const report = defineCommand({
  usage: '[FILE...] [flags]    (the last run by default)',
  example: 'tracegate report logs/*.jsonl -o report.html',
  flags: {
    output: { value: 'FILE', short: 'o', help: `The file to write (${DEFAULT_OUTPUT})` },
    'artifacts-dir': { value: 'DIR', help: `What --optimize left behind (${DEFAULT_ARTIFACTS_DIR})` },
  },
  async run(sources, { output = DEFAULT_OUTPUT, 'artifacts-dir': artifacts }) {
    // Named traces have nothing to do with the project's last optimization.
    const optimizations =
      artifacts || !sources.length ? readSummaries(artifacts ?? DEFAULT_ARTIFACTS_DIR) : []
    if (artifacts && !optimizations.length)
      throw new TracegateError(
        'input',
        `${artifacts} holds no summary.json of an optimization. Check the path.`,
      )
    const content = sources.length ? await ofFiles(sources, output) : await ofLastRun(optimizations)
    const traces = await writeReport(resolve(output), { ...content, optimizations })
    const also = optimizations.length ? ` and ${plural(optimizations.length, 'optimization')}` : ''
    console.log(`Wrote ${output}, with ${plural(traces, 'trace')}${also}.`)
    return 0
  },
})

type Traces = Omit<ReportContent, 'optimizations'>

async function ofFiles(sources: string[], output: string): Promise<Traces> {
  const files = await filesOf(sources)
  // `-o *.jsonl` makes the first match the output, so an existing trace file is refused even if it is no input.
  const isTraceFile = hasTraceExtension(output) && existsSync(output)
  if (isTraceFile || files.some(({ path }) => resolve(path) === resolve(output)))
    throw new TracegateError(
      'config',
      `The report would replace ${output}. Give -o the name of an HTML file.`,
    )
  async function* items(): AsyncGenerator<ReportItem> {
    for await (const run of runsIn(files)) yield itemOfTrace(analyzed(run))
  }
  return { items: items(), time: Date.now() }
}

async function ofLastRun(optimizations: OptimizationSummary[]): Promise<Traces> {
  const run = loadLastRun(process.cwd())
  if (run?.tasks.length || run?.otherFailures?.length)
    return { items: itemsOfRun(run, analyzed), summary: await summarizeRun(run), time: run.finishedAt }
  if (optimizations.length) return { items: [], time: Date.now() }
  throw new TracegateError(
    'input',
    `${run ? 'The last run captured no trace' : 'No eval has run in this folder yet'}. Run npx vitest run here first, or name the traces: tracegate report FILE...`,
  )
}
