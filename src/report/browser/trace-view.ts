import type { Detail, OverviewRow } from '../html/data.ts'
import { formatCount, formatMs, formatPoints, formatUsd } from '../units.ts'
import { linkTo, traceLink } from './address.ts'
import { legend, stepChart } from './charts.ts'
import { button, type Child, card, h, heading, muted } from './dom.ts'
import { evidenceTour, type Subject } from './evidence.ts'
import { badge, resultBadge, titleOf } from './labels.ts'
import { messageViews } from './messages.ts'
import { detailOf } from './store.ts'
import { stepViews } from './timeline-view.ts'

/** Makes a button that jumps to the matches of `selector` in the timeline, if there are any. */
type LeadTo = (name: string, selector: string, label: string) => Child

/** `rows` is the list that the reader came from. */
export function traceView(row: OverviewRow, rows: OverviewRow[]): HTMLElement {
  const detail = detailOf(row)
  const steps = [...stepViews(detail)].sort(([a], [b]) => a - b)
  const timeline = h('div', { class: 'timeline' }, ...steps.map(([, views]) => views))
  const subjects: Subject[] = []
  const visit = evidenceTour(timeline, subjects)
  const leadTo: LeadTo = (name, selector, label) => {
    const count = timeline.querySelectorAll(selector).length
    if (!count) return undefined
    const origin = button({ class: 'link' }, count > 1 ? `${label} (${count})` : label, () => visit(subject))
    const subject = { name, selector, origin }
    subjects.push(subject)
    return origin
  }
  const causes = [
    leadTo('failed assertion', '.entry.blamed', 'Show the call'),
    leadTo('failed assertion', 'mark.unwanted', 'Show the words'),
  ]
  const position = rows.indexOf(row)
  const neighbour = (other: OverviewRow | undefined, label: string, key: string): Child =>
    position >= 0 &&
    other &&
    h('a', { href: traceLink(other), 'aria-keyshortcuts': key, title: `Press ${key}` }, label)
  return h(
    'div',
    {},
    h(
      'div',
      { class: 'crumbs' },
      h('span', { class: 'muted' }, row.eval),
      row.taskId && h('a', { href: linkTo('trials', row.taskId) }, 'Compare trials'),
      row.variantsId && h('a', { href: linkTo('variants', row.variantsId) }, 'Compare variants'),
      neighbour(rows[position - 1], '← Previous', 'k'),
      position >= 0 && h('span', { class: 'muted' }, `${position + 1} of ${rows.length}`),
      neighbour(rows[position + 1], 'Next →', 'j'),
    ),
    h('div', { class: 'title pinned' }, heading(titleOf(row)), resultBadge(row)),
    facts(row, detail),
    messageViews(row, detail),
    causes.map((cause) => cause && h('p', { class: 'to-cause' }, cause)),
    h(
      'div',
      { class: 'split' },
      h(
        'aside',
        {},
        findingsCard(detail, leadTo),
        chartCards(detail),
        scoreCard(row, detail),
        remarkCards(detail),
      ),
      timeline,
    ),
  )
}

function facts(
  { result, scorers = {}, score, status, steps, tokens, usd, ms }: OverviewRow,
  detail: Detail,
): HTMLElement {
  const all: [string, string | false | undefined][] = [
    ...Object.entries(scorers).map(([name, value]): [string, string] => [name, formatPoints(value)]),
    ['Score', score !== undefined && formatPoints(score)],
    ...detail.facts.filter(([label]) => label === 'Threshold'),
    ['Status', result && status],
    ['Steps', steps !== undefined && String(steps)],
    ['Tokens', tokens !== undefined && formatCount(tokens)],
    ['Cost', tokens !== undefined && formatUsd(usd)],
    ['Time', ms !== undefined && formatMs(ms)],
    ...detail.facts.filter(([label]) => label !== 'Threshold'),
  ]
  const items = all.map(([label, value]) => {
    const isPath = label === 'File' || label === 'Eval file'
    return value && h('div', { class: isPath && 'path' }, h('dt', {}, label), h('dd', {}, value))
  })
  return h('dl', { class: 'facts' }, items)
}

function findingsCard({ signals, entries }: Detail, leadTo: LeadTo): Child {
  if (!signals.length) return entries.length > 0 && card('Findings', muted('None.'))
  const items = signals.map((signal, index) => {
    const { pattern, severity, suggestion, isHint, isAdvisory, dismissed } = signal
    const weight = dismissed ? 'dismissed' : isAdvisory ? 'not counted' : isHint ? 'hint' : severity
    const toEvidence = leadTo(pattern, `mark[data-findings~="${index}"]`, 'Show evidence')
    return h(
      'div',
      { class: 'finding' },
      h('div', {}, h('strong', {}, pattern), ' ', badge(weight, isHint ? 'warning' : 'bad')),
      h('p', {}, signal.description),
      dismissed && h('p', {}, `Dismissed by the judge: ${dismissed.reason}`),
      dismissed?.evidence &&
        muted(`Source, at step ${dismissed.evidence.step}: "${dismissed.evidence.quote}"`),
      !isHint && suggestion && muted(`Suggestion: ${suggestion}`),
      h('div', { class: 'note' }, toEvidence, `${signal.source}, confidence ${signal.confidence}`),
    )
  })
  return card('Findings', items)
}

function scoreCard({ scorers }: OverviewRow, { analysis }: Detail): Child {
  const { breakdown = [], scores = {} } = analysis ?? {}
  const line = (points: number, reason: string): Child[] => [
    h('dt', {}, formatPoints(points)),
    h('dd', {}, reason),
  ]
  const lines = [
    ...(breakdown.length > 1 ? breakdown : []).map(({ points, reason }) => line(points, reason)),
    ...Object.entries({ ...scores, ...scorers }).map(([name, points]) =>
      line(points, `for ${name}, out of 100`),
    ),
  ]
  return lines.length > 0 && card('Score', h('dl', { class: 'points' }, lines.flat()))
}

function chartCards({ steps, analysis }: Detail): Child[] {
  const title = `Input tokens by step${analysis?.isEstimated ? ' (estimated)' : ''}`
  const tokens = steps.map(({ inputTokens }) => [inputTokens])
  const times = steps.map(({ modelMs = 0, toolMs = 0 }) => [modelMs, toolMs])
  const series = legend({ 'series-0': 'model', 'series-1': 'tools' })
  return [
    steps.length > 0 && card(title, stepChart(title, tokens, formatCount)),
    times.flat().some(Boolean) && card('Time by step', stepChart('Time by step', times, formatMs), series),
  ]
}

function remarkCards({ analysis }: Detail): Child[] {
  const { diagnostics = [], strengths = [] } = analysis ?? {}
  const remarks = diagnostics.map(({ name, description, remedy }, index) => {
    const advice = diagnostics[index - 1]?.name !== name && h('span', { class: 'muted' }, remedy)
    return h('p', {}, h('strong', {}, name), ` ${description} `, advice)
  })
  const praise = strengths.map((strength) => h('p', {}, strength))
  return [cardIfAny('Diagnostics', remarks), cardIfAny('Strengths', praise)]
}

const cardIfAny = (title: string, items: HTMLElement[]): Child => items.length > 0 && card(title, items)
