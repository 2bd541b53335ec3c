import type { Tally } from '../../confirm/compare-sides.ts'
import type { BrokenTask, ConfirmedTask } from '../../confirm/types.ts'
import { ROUNDS } from '../../confirm/verdict.ts'
import type { Ledger, Spend } from '../../gateway/limits.ts'
import { sum } from '../../stats/basic.ts'
import { oneLine, plural, sections } from '../../util/text.ts'
import { formatTally } from '../groups.ts'
import { formatCount, formatSpend } from '../units.ts'
import { formatTable } from './table.ts'
import { paragraph, type Terminal } from './terminal.ts'

const TONES = { regression: 'bad', unclear: 'bad', flaky: 'warning' } as const

export function formatPlan(
  ref: string,
  tasks: BrokenTask[],
  { calls, tokens, usd }: Ledger['budget'],
): string {
  const inRounds = (rounds: number): string => formatCount(2 * rounds * sum(tasks.map((task) => task.calls)))
  const caps = [
    plural(calls, 'call'),
    tokens !== undefined && plural(tokens, 'token'),
    usd !== undefined && `$${usd}`,
  ]
  return [
    `${plural(tasks.length, 'task')} broke since ${ref}. Each runs ${ROUNDS.fewest} to ${ROUNDS.most} times before and after your change, and its tools really run.`,
    `That is usually about ${inRounds(ROUNDS.usual)} calls, and at most about ${inRounds(ROUNDS.most)}. The budget is ${caps.filter(Boolean).join(' and ')}.`,
  ].join('\n')
}

/** `obstacle` is why the old side cannot run. */
export function whyUnclear(
  { verdict, before, after, failedAlike }: Tally,
  { ref, obstacle, error }: { ref: string; obstacle?: string; error?: Error },
): string {
  if (obstacle)
    return `It does not replay at ${ref}, where it runs with the current packages and no build step. ${oneLine(obstacle.split('\n', 1)[0] ?? '', 300)}`
  if (!verdict && !error) return 'The budget has too few calls left for it. Raise it with --max-calls.'
  if (!verdict)
    return `The runs were stopped. ${oneLine(error?.message.split(/(?<=\.) Finished/)[0] ?? '', 300)}`
  if (!before.passed && !after.passed) return `It fails at ${ref} too, so the model may have changed.`
  if (after.passed === after.runs && before.passed === before.runs)
    return 'It passed every time, so the recorded failure is rare. Record it again with TRACEGATE_MODE=record.'
  if (!failedAlike && after.passed >= before.passed)
    return `It also fails at ${ref}, but on a different check.`
  return 'It passes less often, but that could still be luck.'
}

export function formatConfirmation(
  ref: string,
  tasks: ConfirmedTask[],
  spent: Spend,
  terminal: Terminal,
): string {
  if (!tasks.length) return `No task broke since ${ref}.`
  const rows = tasks.map(({ eval: name, task, variant, verdict, before, after, cause, reason }) => ({
    tone: TONES[verdict],
    cells: [
      `${oneLine(name, 60)} > ${oneLine(task, 120)}${variant ? ` [${oneLine(variant, 40)}]` : ''}`,
      ...[before, after].map(({ passed, runs }) => `${passed}/${runs}`),
      verdict,
    ],
    notes: [cause, reason].filter((note) => note !== undefined),
  }))
  const hasFlaky = tasks.some(({ verdict }) => verdict === 'flaky')
  return sections(
    terminal.colors.bold(
      `${plural(tasks.length, 'task')} broke since ${ref}: ${formatTally(tasks.map(({ verdict }) => verdict))}`,
    ),
    formatTable({ header: ['Task', 'Before', 'After', 'Verdict'], rows }, terminal),
    hasFlaky &&
      paragraph(
        'The snapshot of each flaky task now stores these counts. Commit the snapshot, and CI will tolerate that failure.',
        terminal,
        0,
      ),
    `This run spent ${spent.calls ? formatSpend(spent) : 'nothing'}.`,
  )
}
