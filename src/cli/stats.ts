import { formatStats, statsOf, type TraceStats } from '../report/terminal/stats.ts'
import { terminalOf } from '../report/terminal/terminal.ts'
import { readTraces } from '../run/read-traces.ts'
import { defineCommand } from './command.ts'
import { print } from './output.ts'
import { sourcesFor } from './trace-files.ts'

export const stats = defineCommand({
  usage: 'FILE...',
  example: 'tracegate stats evals/__traces__',
  flags: {},
  async run(sources) {
    const traces: TraceStats[] = []
    for await (const trace of readTraces(sourcesFor('stats', sources))) traces.push(statsOf(trace))
    await print(formatStats(traces, terminalOf(process.stdout)))
    return 0
  },
})
