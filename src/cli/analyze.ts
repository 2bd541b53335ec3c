import { analyzeOffline } from '../analysis/analyze.ts'
import { readRuns } from '../import/read-traces.ts'
import { defineCommand } from './command.ts'

export const analyze = defineCommand({
  usage: 'FILE...',
  example: 'tracegate analyze logs/*.jsonl',
  flags: { json: { help: 'Print one JSON line for each trace' } },
  async run(files) {
    for await (const run of readRuns(files))
      console.log(JSON.stringify({ id: run.id, ...analyzeOffline(run) }))
    return 0
  },
})
