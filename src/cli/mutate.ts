import { pathToFileURL } from 'node:url'
import type { MutationResult } from '../mutate/types.ts'
import { passesNeeded } from '../report/gate.ts'
import { formatMutation, totalOf } from '../report/terminal/mutation.ts'
import { terminalOf } from '../report/terminal/terminal.ts'
import { TracegateError } from '../util/errors.ts'
import { numberFlag } from '../util/flags.ts'
import { plural, printable } from '../util/text.ts'
import { mutateEvals } from '../vitest/node/mutate-evals.ts'
import { defineCommand, EXIT_ERROR, EXIT_GATE } from './command.ts'
import { print, printJson, warn } from './output.ts'
import { resolveVitest } from './user-vitest.ts'

const MAX_ERRORS_SHOWN = 3

export const mutate = defineCommand({
  usage: '[FILTER...] [flags]',
  example: 'tracegate mutate evals/support.eval.ts --min-caught 0.8',
  flags: {
    json: { help: 'Print the result as JSON' },
    'min-caught': { value: 'SHARE', help: 'Exit with 1 if less than this share, from 0 to 1, is caught' },
    seed: { value: 'N', help: 'Decides where the faults are planted (1)' },
    config: { value: 'FILE', short: 'c', help: "Vitest's config file" },
  },
  async run(filters, flags) {
    const minCaught = numberFlag('min-caught', flags['min-caught'])
    if (minCaught !== undefined && (minCaught < 0 || minCaught > 1))
      throw new TracegateError(
        'config',
        `--min-caught takes a share from 0 to 1, such as 0.8, and not ${minCaught}.`,
      )
    const seed = numberFlag('seed', flags.seed) ?? 1
    const { createVitest } = await import(pathToFileURL(resolveVitest('vitest/node')).href)
    const { evals, plainTests, errors } = await mutateEvals(createVitest, {
      filters,
      config: flags.config,
      seed,
    })

    const total = totalOf(evals)
    if (flags.json) {
      const shares = evals.map(({ eval: name, variant, mutants, caught }) => ({
        eval: name,
        variant,
        mutants,
        caught,
      }))
      await printJson(JSON.stringify({ ...total, evals: shares, plainTests }, null, 2))
    } else await print(formatMutation(evals, plainTests, terminalOf(process.stdout)))

    if (errors.length) {
      const more = errors.length > MAX_ERRORS_SHOWN ? [`And ${errors.length - MAX_ERRORS_SHOWN} more.`] : []
      const lead = `The result is incomplete: the replay had ${plural(errors.length, 'error')}.`
      warn(printable([lead, ...errors.slice(0, MAX_ERRORS_SHOWN), ...more].join('\n\n')))
      return EXIT_ERROR
    }
    const shortfall = minCaught === undefined ? undefined : shortfallOf(total, minCaught)
    if (shortfall) warn(`--min-caught ${minCaught} is not met: ${shortfall}.`)
    return shortfall ? EXIT_GATE : 0
  },
})

function shortfallOf({ mutants, caught }: MutationResult, minCaught: number): string | undefined {
  if (!mutants) return 'no mutant could be checked'
  const needed = passesNeeded(minCaught, mutants)
  return caught < needed
    ? `${caught} of ${plural(mutants, 'mutant')} caught, and it needs ${needed}`
    : undefined
}
