import { firstOf } from '../report/groups.ts'
import { formatConfirmation } from '../report/terminal/confirmation.ts'
import { terminalOf } from '../report/terminal/terminal.ts'
import { TracegateError } from '../util/errors.ts'
import { plural } from '../util/text.ts'
import { defineCommand, EXIT_ERROR, EXIT_GATE } from './command.ts'
import { MAX_CALLS } from './model-flags.ts'
import { print, printJson, warn } from './output.ts'
import { resolveVitest } from './user-vitest.ts'

export const command = defineCommand({
  usage:
    '[REF] [flags]\n\nREF is the git commit, branch or tag to compare the working tree with (default: HEAD).',
  args: [0, 1],
  example: 'tracegate confirm origin/main --max-calls 200',
  flags: {
    json: { help: 'Print the result as JSON' },
    'max-calls': MAX_CALLS,
    config: { value: 'FILE', short: 'c', help: "Vitest's config file" },
  },
  async run([ref = 'HEAD'], flags) {
    if (process.env.TRACEGATE_MODE === 'replay')
      throw new TracegateError('config', 'confirm calls the model, but TRACEGATE_MODE is "replay". Unset it.')
    resolveVitest('vitest/node')
    const { confirmEvals } = await import('../vitest/node/confirm/confirm-evals.ts')
    const request = { ref, maxCalls: flags['max-calls'], config: flags.config, say: warn }
    const { tasks, leftOut, spent, errors } = await confirmEvals(request)

    if (flags.json) await printJson(JSON.stringify({ tasks }, null, 2))
    else if (tasks.length || !errors.length)
      await print(formatConfirmation(ref, tasks, spent, terminalOf(process.stdout)))
    if (leftOut.length)
      warn(
        `Not compared, because they are new, renamed or already failing at ${ref}: ${firstOf(leftOut, 10).join(', ')}`,
      )
    if (!errors.length) return tasks.every(({ verdict }) => verdict === 'flaky') ? 0 : EXIT_GATE
    warn(`The result is incomplete because of ${plural(errors.length, 'error')}. The first:\n\n${errors[0]}`)
    return EXIT_ERROR
  },
})
