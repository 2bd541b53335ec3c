import type { MutationResult } from '../mutate/types.ts'
import { passesNeeded } from '../report/gate.ts'
import { firstOf } from '../report/groups.ts'
import { formatMutation, totalOf } from '../report/terminal/mutation.ts'
import { terminalOf } from '../report/terminal/terminal.ts'
import { is } from '../util/options.ts'
import { plural, sections } from '../util/text.ts'
import { defineCommand, EXIT_ERROR, EXIT_GATE } from './command.ts'
import { print, printJson, warn } from './output.ts'
import { resolveVitest } from './user-vitest.ts'

const MAX_ERRORS_SHOWN = 3
const ANY_NUMBER = { ...is.anything, expects: 'a number' }

export const command = defineCommand({
  usage: "[FILTER...] [flags]\n\nFILTER is part of an eval file's path, as in Vitest (default: every eval).",
  example: 'tracegate mutate evals/support.eval.ts --min-caught 0.8',
  flags: {
    json: { help: 'Print the result as JSON' },
    'min-caught': {
      value: 'SHARE',
      number: is.fraction,
      help: 'Exit 1 if the evals catch a smaller share (0 to 1)',
    },
    seed: { value: 'N', number: ANY_NUMBER, help: 'Seed for where faults are planted (default: 1)' },
    config: { value: 'FILE', short: 'c', help: "Vitest's config file" },
  },
  async run(filters, flags) {
    const { 'min-caught': minCaught, seed = 1, config } = flags
    resolveVitest('vitest/node')
    const { mutateEvals } = await import('../vitest/node/mutate-evals.ts')
    const { evals, plainTests, errors } = await mutateEvals(filters, seed, config)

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
      const lead = `The result is incomplete: the replay had ${plural(errors.length, 'error')}.`
      warn(sections(lead, ...firstOf(errors, MAX_ERRORS_SHOWN)))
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
