import { runsIn } from '../import/read-traces.ts'
import type { TraceFile } from '../import/sources.ts'
import { readSummaries, summaryFiles } from '../optimize/artifacts.ts'
import { DEFAULT_ARTIFACTS_DIR } from '../optimize/options.ts'
import type { OptimizationSummary } from '../optimize/summary.ts'
import { itemOfTrace, itemsOfRun, type ReportItem } from '../report/html/items.ts'
import { type ReportContent, writeReport } from '../report/html/page.ts'
import { loadLastRun } from '../report/run/last-run.ts'
import { summarizeRun } from '../report/run/summary.ts'
import { TracegateError } from '../util/errors.ts'
import { plural } from '../util/text.ts'
import { defineTraceCommand, type Secrets } from './secrets.ts'
import { filesAndOutput } from './trace-files.ts'

const DEFAULT_OUTPUT = 'tracegate-report.html'

export const command = defineTraceCommand({
  usage: '[FILE...] [flags]\n\nWithout files, it reports on the last run of Vitest in this folder.',
  example: 'tracegate report logs/*.jsonl -o report.html',
  flags: {
    output: { value: 'FILE', short: 'o', help: `The file to write (default: ${DEFAULT_OUTPUT})` },
    'artifacts-dir': { value: 'DIR', help: `The results of optimize (default: ${DEFAULT_ARTIFACTS_DIR})` },
  },
  async run(sources, { output: path = DEFAULT_OUTPUT, 'artifacts-dir': artifacts }, secrets) {
    // Named traces have nothing to do with the project's last optimization.
    const optimizations =
      artifacts || !sources.length ? readSummaries(artifacts ?? DEFAULT_ARTIFACTS_DIR) : []
    if (artifacts && !optimizations.length)
      throw new TracegateError(
        'input',
        `${artifacts} holds no summary.json of an optimization. Check the path.`,
      )
    const inputs = [...summaryFiles(artifacts ?? DEFAULT_ARTIFACTS_DIR), ...secrets.files]
    const { files, output } = await filesAndOutput(sources, path, { inputs })
    const content = sources.length ? ofFiles(files, secrets) : await ofLastRun(optimizations, secrets)
    const traces = await writeReport(output, {
      ...content,
      optimizations: secrets.redactor().value(optimizations),
    })
    const also = optimizations.length ? ` and ${plural(optimizations.length, 'optimization')}` : ''
    if (!output.isStandardOutput) console.log(`Wrote ${path}, with ${plural(traces, 'trace')}${also}.`)
    return 0
  },
})

type Traces = Omit<ReportContent, 'optimizations'>

function ofFiles(files: TraceFile[], secrets: Secrets): Traces {
  async function* items(): AsyncGenerator<ReportItem> {
    for await (const run of runsIn(files)) yield itemOfTrace(secrets.hideIn(run).analyzed())
  }
  return { items: items(), time: Date.now() }
}

async function ofLastRun(optimizations: OptimizationSummary[], secrets: Secrets): Promise<Traces> {
  const last = loadLastRun(process.cwd())
  if (last?.tasks.length || last?.otherFailures?.length) {
    // The run may be older than an entry of "redact".
    const run = secrets.redactor().value(last)
    for (const [index, { trials }] of run.tasks.entries())
      for (const [at, trial] of trials.entries()) trial.file = last.tasks[index]?.trials[at]?.file ?? ''
    const items = itemsOfRun(run, (each) => secrets.hideIn(each).analyzed())
    return { items, summary: await summarizeRun(run), time: run.finishedAt }
  }
  if (optimizations.length) return { items: [], time: Date.now() }
  throw new TracegateError(
    'input',
    `${last ? 'The last run captured no trace' : 'No eval has run in this folder yet'}. Run npx vitest run here first, or name the traces: tracegate report FILE...`,
  )
}
