import { mean } from '../../stats/basic.ts'
import type { Row } from '../html/data.ts'
import { formatPoints } from '../units.ts'
import { h, heading } from './dom.ts'
import { patternChips, resultBadge, traceLink } from './labels.ts'
import { detailOf } from './store.ts'
import { timelineView } from './timeline-view.ts'

export function trialsView(trials: Row[]): HTMLElement {
  const [first] = trials
  const passes = trials.filter(({ result }) => result === 'passed').length
  const tally = first?.result ? `${passes} of ${trials.length} trials passed` : `${trials.length} trials`
  const score = formatPoints(mean(trials.map((trial) => trial.score ?? 0)))
  return h(
    'div',
    {},
    h('div', { class: 'crumbs' }, h('span', { class: 'muted' }, first?.eval)),
    heading(first?.name ?? ''),
    h('p', { class: 'muted' }, `${tally}, mean score ${score}.`),
    h(
      'div',
      { class: 'trials', tabindex: 0, role: 'region', 'aria-label': 'Trials' },
      trials.map(trialColumn),
    ),
  )
}

function trialColumn(trial: Row): HTMLElement {
  const detail = detailOf(trial)
  // The prompt is the same in every trial.
  const entries = detail.entries.filter(({ kind, marks }) => kind !== 'prompt' || marks.length)
  return h(
    'section',
    { class: 'card' },
    h(
      'div',
      { class: 'title' },
      h('h2', {}, h('a', { href: traceLink(trial) }, `Trial ${trial.trial}`)),
      resultBadge(trial),
      h('span', { class: 'muted' }, `score ${trial.score}`),
    ),
    timelineView({ ...detail, entries }),
    patternChips(trial),
  )
}
