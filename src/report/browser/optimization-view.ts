import { noteOn, outOf, signed } from '../../optimize/outcome-text.ts'
import { plural } from '../../util/text.ts'
import type { OptimizationData } from '../html/data.ts'
import { formatPoints, NONE } from '../units.ts'
import { frame, legend } from './charts.ts'
import { diffView } from './diff-view.ts'
import {
  button,
  type Child,
  card,
  h,
  heading,
  muted,
  svg,
  type TableColumn,
  table,
  tableRow,
  timeView,
} from './dom.ts'
import { badge } from './labels.ts'

const figures = (...titles: string[]): TableColumn[] => titles.map((title) => ({ title, class: 'number' }))
const COLUMNS = [
  { title: 'Iteration' },
  { title: 'Outcome' },
  ...figures('Made from', 'Passed', 'Score', 'Change'),
]
const COLUMNS_EXPLAINED =
  'These runs are from the search. Only fresh runs confirm a gain. Score is the mean over the tasks that a prompt ran on. Change compares a prompt with the one it was made from, on those tasks only, so it may not equal the difference between their scores.'

export function optimizationView(optimizations: OptimizationData[]): HTMLElement {
  return h('div', {}, heading('Optimization'), optimizations.map(section))
}

function section(optimization: OptimizationData): HTMLElement {
  const { promptFile, improved, conclusion, history, confirmation, evaluations, heldOut, finishedAt } =
    optimization
  const rewrite = h('div')
  const choices = history.map(({ iteration }) =>
    button({ class: 'link' }, titleOf(optimization, iteration), () => choose(iteration)),
  )
  function choose(chosen: number): void {
    for (const [iteration, choice] of choices.entries()) choice.ariaPressed = String(iteration === chosen)
    rewrite.replaceChildren(rewriteCard(optimization, chosen))
  }
  choose(confirmation?.iteration ?? history.length - 1)

  const rows = history.map(({ iteration, parent, score, change, results }) => {
    const cells = [
      choices[iteration],
      outcomeBadge(optimization, iteration),
      String(parent ?? NONE),
      results.length ? `${results.filter(({ passed }) => passed).length}/${results.length}` : NONE,
      score === undefined ? NONE : formatPoints(score),
      change === undefined ? NONE : signed(change),
    ]
    return tableRow(COLUMNS, cells, 0)
  })
  return h(
    'section',
    { class: 'optimization' },
    h(
      'div',
      { class: 'title' },
      h('h2', {}, promptFile ?? 'Prompt'),
      improved
        ? badge('improved', 'good')
        : badge(confirmation ? 'rejected' : 'unchanged', confirmation ? 'bad' : 'neutral'),
    ),
    finishedAt && muted(confirmation ? 'Decided ' : 'Ended ', timeView(finishedAt)),
    conclusion.map((line) => h('p', {}, line)),
    muted(`${plural(evaluations, 'run')} in all, ${plural(heldOut.length, 'task')} held out.`),
    h(
      'div',
      { class: 'pair' },
      card('Score by iteration', scoreChart(optimization)),
      h(
        'div',
        {},
        table('Iterations', COLUMNS, h('tbody', {}, rows)),
        h('p', { class: 'note' }, COLUMNS_EXPLAINED),
      ),
    ),
    rewrite,
    passesTable(optimization),
  )
}

function passesTable(optimization: OptimizationData): Child {
  const { tasks, accepted } = optimization.confirmation ?? {}
  if (!tasks) return undefined
  const columns = [
    { title: 'Task' },
    ...figures('Before', accepted ? 'After' : 'Refused prompt'),
    { title: 'Note' },
  ]
  const rows = tasks.map((row) =>
    tableRow(columns, [row.task, outOf(row.before), outOf(row.after), noteOn(row, optimization)], 0),
  )
  return card('Passes by task', table('Passes by task', columns, h('tbody', {}, rows)))
}

/** An iteration's badge. `kept` is shown as a neutral "candidate", and only a confirmed prompt is green. */
function outcomeBadge({ history, confirmation }: OptimizationData, iteration: number): HTMLElement {
  if (confirmation?.iteration === iteration)
    return confirmation.accepted ? badge('confirmed', 'good') : badge('rejected', 'bad')
  const { outcome = '', confirmation: own } = history[iteration] ?? {}
  if (own && !own.accepted) return badge('rejected', 'bad')
  return badge(outcome === 'kept' ? 'candidate' : outcome, 'neutral')
}

function scoreChart({ history, confirmation }: OptimizationData): Child[] {
  const places = history.map(({ iteration }) => String(iteration))
  const { root, x, y, slot } = frame('Score by iteration', [420, 180], places, 100, String)
  const baseline = history[0]?.score
  if (baseline !== undefined && confirmation) {
    const top = y(Math.min(100, baseline + confirmation.noise))
    const height = Math.max(1, y(Math.max(0, baseline - confirmation.noise)) - top)
    root.append(
      svg('rect', { class: 'band', x: x(0) - slot / 2, y: top, width: slot * places.length, height }),
    )
  }
  // Last first, so that a line lies under the points at both its ends.
  for (const { iteration, parent = -1, outcome, score } of history.toReversed()) {
    if (score === undefined) continue
    const [from, cx, cy] = [history[parent]?.score, x(iteration), y(score)]
    if (from !== undefined)
      root.append(svg('line', { class: 'descent', x1: x(parent), y1: y(from), x2: cx, y2: cy }))
    const point = { class: outcome === 'dropped' ? 'series-1' : 'series-0', cx, cy, r: 5 }
    root.append(svg('circle', point, svg('title', {}, `${outcome}: ${formatPoints(score)}`)))
  }
  const noise: Record<string, string> = confirmation
    ? { band: `noise: original ± ${formatPoints(confirmation.noise)} (one standard deviation)` }
    : { '': 'noise is measured only in a confirmation' }
  return [root, legend({ 'series-0': 'candidate', 'series-1': 'dropped', ...noise })]
}

function titleOf({ history }: OptimizationData, iteration: number): string {
  return iteration ? `${history[iteration]?.edit ? 'Edit' : 'Rewrite'} ${iteration}` : 'Original'
}

function rewriteCard(optimization: OptimizationData, iteration: number): HTMLElement {
  const { history, diffs, original, originals = {} } = optimization
  if (iteration <= 0) {
    const named = Object.entries(originals).map(([name, text]) => `[${name}]\n${text}`)
    const text = named.length > 1 ? named.join('\n\n') : original
    return card('The original prompt', h('pre', { class: 'diff' }, h('div', {}, text)))
  }
  const { changes = [], warnings = [] } = history[iteration] ?? {}
  return card(
    `${titleOf(optimization, iteration)} against the original`,
    diffView(diffs[iteration]),
    changes.map(({ change, reason }) => h('p', {}, h('strong', {}, change), reason && ` ${reason}`)),
    warnings.map((warning) => h('p', { class: 'caption hint' }, warning)),
  )
}
