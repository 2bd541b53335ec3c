import { readRuns } from '../import/read-traces.ts'
import { firstOf } from '../report/groups.ts'
import { terminalOf } from '../report/terminal/terminal.ts'
import { formatCalls, formatTimeline } from '../report/terminal/timeline.ts'
import { TracegateError } from '../util/errors.ts'
import { oneLine } from '../util/text.ts'
import { print } from './output.ts'
import { defineTraceCommand } from './secrets.ts'
import { FILES_USAGE, sourcesFor } from './trace-files.ts'

export const command = defineTraceCommand({
  usage: FILES_USAGE,
  example: 'tracegate show evals/__traces__/support.eval --id "unknown order"',
  flags: {
    tools: { help: 'List only the tool calls' },
    full: { help: 'Do not shorten long passages' },
    id: { value: 'TEXT', help: 'Only the traces whose id contains this text' },
  },
  async run(sources, { tools, full = false, id = '' }, secrets) {
    const terminal = terminalOf(process.stdout)
    const passedOver: string[] = []
    let shown = 0
    for await (const run of readRuns(sourcesFor('show', sources))) {
      if (!secrets.hasId(run, id)) {
        passedOver.push(oneLine(secrets.redactor().text(run.id ?? ''), 80))
        continue
      }
      const text = (tools ? formatCalls : formatTimeline)(secrets.hideIn(run).analyzed(), terminal, full)
      const rule = shown++ ? `\n${terminal.colors.dim('─'.repeat(terminal.columns))}\n\n` : ''
      if (!(await print(`${rule}${text}`))) break
    }
    if (shown) return 0
    throw new TracegateError(
      'config',
      `No trace has "${id}" in its id. The ids are:\n  ${firstOf(passedOver, 10).join('\n  ')}`,
    )
  },
})
