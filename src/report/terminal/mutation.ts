import { MUTATORS } from '../../mutate/plant.ts'
import type { EvalMutation, MutationResult, Needs } from '../../mutate/types.ts'
import { sum } from '../../stats/basic.ts'
import { groupBy } from '../../util/group-by.ts'
import { oneLine, plural, printable, sections } from '../../util/text.ts'
import { firstOf } from '../groups.ts'
import type { TableRow } from '../table.ts'
import { NONE } from '../units.ts'
import { formatTable } from './table.ts'
import { paragraph, type Terminal } from './terminal.ts'

const MAX_ASSERTIONS_SHOWN = 10
const MAX_SKIPPED_SHOWN = 5
const NO_ASSERTION = '// Found no assertion that catches it and passes on every trial and variant.'

const UNDECIDED: Record<Needs, string> = {
  judge: 'only a judge, or a check that makes a request, could tell',
  state: 'only an assertion on "state" could tell, and mutate runs no tools',
}

export const totalOf = (evals: MutationResult[]): MutationResult => ({
  mutants: sum(evals.map(({ mutants }) => mutants)),
  caught: sum(evals.map(({ caught }) => caught)),
  survived: evals.flatMap(({ survived }) => survived),
  undecided: evals.flatMap(({ undecided }) => undecided),
  skipped: evals.flatMap(({ skipped }) => skipped),
})

const nameOf = ({ eval: name, variant }: EvalMutation): string =>
  variant === undefined ? name : `${name} > ${variant}`

/** Rounded down, so that 100% means all. */
const shareOf = ({ mutants, caught }: MutationResult): string =>
  mutants ? `${Math.floor((100 * caught) / mutants)}%` : NONE

export function formatMutation(evals: EvalMutation[], plainTests: number, terminal: Terminal): string {
  const total = totalOf(evals)
  const apart = total.undecided.length ? `, and ${total.undecided.length} more undecided` : ''
  const headline = total.mutants
    ? `${total.caught} of ${plural(total.mutants, 'mutant')} caught (${shareOf(total)})${apart}`
    : 'No mutant could be checked'
  return sections(
    ...evals.map((result) => formatSurvivors(result, terminal)),
    evals.length > 0 &&
      formatTable({ header: ['Eval', 'Caught', 'Share', 'Undecided'], rows: evals.map(rowOf) }, terminal),
    plainTests > 0 &&
      paragraph(
        `Not mutated: ${plural(plainTests, 'test')} with captureTrace. mutate only checks the tasks of defineEval.`,
        terminal,
      ),
    `${terminal.colors.bold(headline)}. No model was called.`,
  )
}

function rowOf(result: EvalMutation): TableRow {
  const { mutants, caught, undecided, skipped } = result
  const notes = [
    ...Array.from(
      groupBy(undecided, ({ needs }) => needs),
      ([needs, { length }]) => `${length} neither caught nor missed: ${UNDECIDED[needs as Needs]}.`,
    ),
    ...firstOf(
      skipped.map(({ task, reason }) => `Skipped "${task}": ${reason}`),
      MAX_SKIPPED_SHOWN,
    ),
  ]
  return {
    cells: [nameOf(result), `${caught}/${mutants}`, shareOf(result), String(undecided.length || NONE)],
    tone: !mutants ? 'neutral' : caught < mutants ? 'warning' : 'good',
    notes,
  }
}

/** Written as code with comments, so that any part of it can be pasted. */
function formatSurvivors(result: EvalMutation, { colors }: Terminal): string {
  if (!result.survived.length) return ''
  const byFault = groupBy(result.survived, ({ fault }) => fault)
  const faults = MUTATORS.flatMap(({ fault }) => {
    const survivors = byFault.get(fault)
    if (!survivors) return []
    const byAssertion = [...groupBy(survivors, ({ assertion = NO_ASSERTION }) => assertion)]
    const lines = byAssertion.slice(0, MAX_ASSERTIONS_SHOWN).flatMap(([assertion, [first, ...others]]) => {
      const more = others.length ? ` (and ${others.length} more)` : ''
      const comment = `// ${oneLine(first?.task ?? '', 60)}: ${oneLine(first?.description ?? '', 200)}${more}`
      return [colors.dim(comment), printable(assertion)]
    })
    const hidden = byAssertion.length - MAX_ASSERTIONS_SHOWN
    if (hidden > 0)
      lines.push(colors.dim(`// And ${plural(hidden, 'other assertion')}: --json has them all.`))
    return [colors.yellow(`// ${fault}: ${survivors.length} survived`), ...lines]
      .map((line) => `  ${line}`)
      .join('\n')
  })
  const heading = `${oneLine(nameOf(result), 200)} misses ${plural(result.survived.length, 'mutant')}. To catch them, add to its assert({ trace, task }):`
  return sections(colors.bold(heading), ...faults)
}
