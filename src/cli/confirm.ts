import { firstOf } from '../report/groups.ts'
import { formatConfirmation } from '../report/terminal/confirmation.ts'
import { terminalOf } from '../report/terminal/terminal.ts'
import { TracegateError } from '../util/errors.ts'
import { is } from '../util/options.ts'
import { plural, printable } from '../util/text.ts'
import { checkedNumber, defineCommand, EXIT_ERROR, EXIT_GATE } from './command.ts'
import { print, printJson, warn } from './output.ts'
import { resolveVitest } from './user-vitest.ts'

export const confirm = defineCommand({
  usage: '[REF] [flags]    (REF is HEAD by default)',
  example: 'tracegate confirm origin/main --max-calls 200',
  flags: {
    json: { help: 'Print the result as JSON' },
    'max-calls': { value: 'N', help: "The most model calls, in place of the plugin's budget.calls" },
    config: { value: 'FILE', short: 'c', help: "Vitest's config file" },
  },
  async run([ref = 'HEAD', ...extra], flags) {
    if (extra.length)
      throw new TracegateError('config', 'confirm takes one git ref, and compares the working tree with it.')
    if (process.env.TRACEGATE_MODE === 'replay')
      throw new TracegateError('config', 'confirm calls the model, and TRACEGATE_MODE is "replay". Unset it.')
    const maxCalls = checkedNumber('max-calls', flags['max-calls'], is.nonNegative)
    resolveVitest('vitest/node')
    const { confirmEvals } = await import('../vitest/node/confirm/confirm-evals.ts')
    const { tasks, leftOut, spent, errors } = await confirmEvals({
      ref,
      maxCalls,
      config: flags.config,
      say: (text) => warn(printable(text)),
    })

    if (flags.json) await printJson(JSON.stringify({ tasks }, null, 2))
    else if (tasks.length || !errors.length)
      await print(formatConfirmation(ref, tasks, spent, terminalOf(process.stdout)))
    if (leftOut.length)
      warn(
        printable(
          `Not compared, as at ${ref} they are missing, have another name or fail too: ${firstOf(leftOut, 10).join(', ')}`,
        ),
      )
    if (!errors.length) return tasks.every(({ verdict }) => verdict === 'flaky') ? 0 : EXIT_GATE
    warn(
      printable(
        `The result is incomplete, as there ${errors.length > 1 ? 'were' : 'was'} ${plural(errors.length, 'error')}. The first:\n\n${errors[0]}`,
      ),
    )
    return EXIT_ERROR
  },
})
