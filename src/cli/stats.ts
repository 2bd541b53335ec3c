import { readRuns } from '../import/read-traces.ts'
import { formatStats, statsOf, type TraceStats } from '../report/terminal/stats.ts'
import { terminalOf } from '../report/terminal/terminal.ts'
import { print } from './output.ts'
import { defineTraceCommand } from './secrets.ts'
import { FILES_USAGE, sourcesFor } from './trace-files.ts'

export const command = defineTraceCommand({
  usage: FILES_USAGE,
  example: 'tracegate stats evals/__traces__',
  flags: {},
  async run(sources, _flags, secrets) {
    const traces: TraceStats[] = []
    for await (const run of readRuns(sourcesFor('stats', sources)))
      traces.push(statsOf(secrets.hideIn(run).analyzed()))
    await print(formatStats(traces, terminalOf(process.stdout)))
    return 0
  },
})
