import { mean } from '../../stats/basic.ts'
import type { Row } from '../html/data.ts'
import { formatCost, formatMs, formatPoints } from '../units.ts'
import { type Child, h, heading } from './dom.ts'
import { patternChips, resultBadge, scorerTexts, taskName, traceLink } from './labels.ts'
import { messageViews } from './messages.ts'
import { detailOf } from './store.ts'
import { timelineView } from './timeline-view.ts'

function tallyOf(trials: Row[]): string {
  const passes = trials.filter(({ result }) => result === 'passed').length
  return trials[0]?.result ? `${passes} of ${trials.length} trials passed` : `${trials.length} trials`
}

export function trialsView(trials: Row[]): HTMLElement {
  const first = trials[0] as Row
  const score = formatPoints(mean(trials.map((trial) => trial.score ?? 0)))
  return page(
    first,
    taskName(first),
    `${tallyOf(trials)}, mean score ${score}.`,
    // The prompt is the same in every trial.
    columns(
      'Trials',
      trials.map((trial) => column(trial, `Trial ${trial.trial}`, false)),
    ),
  )
}

/** Of a variant's trials, it shows the first that failed, or else the first. */
export function variantsView(variants: Row[][]): HTMLElement {
  const shown = variants.map(
    (trials) => (trials.find(({ result }) => result !== 'passed') ?? trials[0]) as Row,
  )
  const prompts = new Set(shown.flatMap((row) => (row.steps === undefined ? [] : [detailOf(row).prompt])))
  const cards = shown.map((row, index) => {
    const trials = variants[index] ?? []
    const link = h('a', { href: `#trials=${row.taskId}` }, tallyOf(trials))
    const others =
      trials.length > 1 &&
      h('p', { class: 'note' }, link, row.trial !== undefined && `. This is trial ${row.trial}.`)
    return column(row, row.variant ?? '', prompts.size > 1, others)
  })
  const first = shown[0] as Row
  return page(first, first.name, `${variants.length} variants.`, columns('Variants', cards))
}

function page(first: Row, title: string, subtitle: string, body: HTMLElement): HTMLElement {
  return h(
    'div',
    {},
    h('div', { class: 'crumbs' }, h('span', { class: 'muted' }, first.eval)),
    heading(title),
    h('p', { class: 'muted' }, subtitle),
    body,
  )
}

const columns = (name: string, cards: HTMLElement[]): HTMLElement =>
  h('div', { class: 'trials', tabindex: 0, role: 'region', 'aria-label': name }, cards)

function column(row: Row, title: string, showsPrompt: boolean, note?: Child): HTMLElement {
  const detail = detailOf(row)
  const entries = detail.entries.filter(({ kind, marks }) => showsPrompt || kind !== 'prompt' || marks.length)
  const figures = [
    ...scorerTexts(row),
    row.score !== undefined && `score ${formatPoints(row.score)}`,
    row.tokens !== undefined && formatCost(row.usd),
    row.ms !== undefined && formatMs(row.ms),
    detail.facts.find(([label]) => label === 'Model')?.[1],
  ]
  return h(
    'section',
    { class: 'card' },
    h('div', { class: 'title' }, h('h2', {}, h('a', { href: traceLink(row) }, title)), resultBadge(row)),
    h('p', { class: 'muted' }, figures.filter(Boolean).join(' · ')),
    note,
    timelineView({ ...detail, entries }),
    // Below the timelines, so that they start level.
    messageViews(row, detail),
    patternChips(row),
  )
}
