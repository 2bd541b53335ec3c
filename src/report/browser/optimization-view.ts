import { noteOn, outOf, signed } from '../../optimize/outcome-text.ts'
import { plural } from '../../util/text.ts'
import type { OptimizationData } from '../html/data.ts'
import { formatPoints, NONE } from '../units.ts'
import { frame, legend } from './charts.ts'
import { diffView } from './diff-view.ts'
import { button, type Child, card, h, heading, svg, table, timeView } from './dom.ts'
import { badge } from './labels.ts'

const HEADER = ['Iteration', 'Outcome', 'Made from', 'Passed', 'Score', 'Change']
const COLUMNS_EXPLAINED =
  'These are runs of the search, and only fresh runs confirm a gain. Score is the mean over the tasks that a prompt ran on. Change is against the prompt that it was made from, on those same tasks, so the two need not add up.'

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

  const rows = history.map(({ iteration, parent, score, change, results }) =>
    h(
      'tr',
      {},
      h('th', { scope: 'row' }, choices[iteration]),
      h('td', {}, outcomeBadge(optimization, iteration)),
      [
        String(parent ?? NONE),
        results.length ? `${results.filter(({ passed }) => passed).length}/${results.length}` : NONE,
        score === undefined ? NONE : formatPoints(score),
        change === undefined ? NONE : signed(change),
      ].map((value) => h('td', { class: 'number' }, value)),
    ),
  )
  const header = HEADER.map((title, column) => h('th', { class: column > 1 && 'number' }, title))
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
    finishedAt && h('p', { class: 'muted' }, confirmation ? 'Decided ' : 'Ended ', timeView(finishedAt)),
    conclusion.map((line) => h('p', {}, line)),
    h(
      'p',
      { class: 'muted' },
      `${plural(evaluations, 'run')} in all, ${plural(heldOut.length, 'task')} held out.`,
    ),
    h(
      'div',
      { class: 'pair' },
      card('Score by iteration', scoreChart(optimization)),
      h(
        'div',
        {},
        table('Iterations', header, h('tbody', {}, rows)),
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
  const header = ['Task', 'Before', accepted ? 'After' : 'Refused prompt', 'Note'].map((title, column) =>
    h('th', { class: (column === 1 || column === 2) && 'number' }, title),
  )
  const rows = tasks.map((row) =>
    h(
      'tr',
      {},
      h('th', { scope: 'row' }, row.task),
      [row.before, row.after].map((passes) => h('td', { class: 'number' }, outOf(passes))),
      h('td', {}, noteOn(row, optimization)),
    ),
  )
  return card('Passes by task', table('Passes by task', header, h('tbody', {}, rows)))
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
  const { root, x, y, slot } = frame({
    label: 'Score by iteration',
    width: 420,
    height: 180,
    places,
    top: 100,
    format: String,
  })
  const baseline = history[0]?.score
  if (baseline !== undefined && confirmation) {
    const [high, low] = [
      y(Math.min(100, baseline + confirmation.noise)),
      y(Math.max(0, baseline - confirmation.noise)),
    ]
    root.append(
      svg('rect', {
        class: 'band',
        x: x(0) - slot / 2,
        width: slot * places.length,
        y: high,
        height: Math.max(1, low - high),
      }),
    )
  }
  for (const { iteration, parent = -1, score } of history) {
    const from = history[parent]?.score
    if (score !== undefined && from !== undefined)
      root.append(
        svg('line', { class: 'descent', x1: x(parent), y1: y(from), x2: x(iteration), y2: y(score) }),
      )
  }
  for (const { iteration, outcome, score } of history) {
    if (score === undefined) continue
    const point = {
      class: outcome === 'dropped' ? 'series-1' : 'series-0',
      cx: x(iteration),
      cy: y(score),
      r: 5,
    }
    root.append(svg('circle', point, svg('title', {}, `${outcome}: ${formatPoints(score)}`)))
  }
  const noise: [string, string] = confirmation
    ? [`noise: original ± ${formatPoints(confirmation.noise)} (one standard deviation)`, 'band']
    : ['noise is measured only in a confirmation', '']
  return [root, legend([['candidate', 'series-0'], ['dropped', 'series-1'], noise])]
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
