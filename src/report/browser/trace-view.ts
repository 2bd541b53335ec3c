import type { Detail, OverviewRow } from '../html/data.ts'
import { formatCount, formatMs, formatPoints, formatUsd } from '../units.ts'
import { linkTo, traceLink } from './address.ts'
import { legend, stepChart } from './charts.ts'
import { button, type Child, card, h, heading } from './dom.ts'
import { evidenceTour, type Subject } from './evidence.ts'
import { badge, resultBadge, titleOf } from './labels.ts'
import { messageViews } from './messages.ts'
import { detailOf } from './store.ts'
import { timelineView } from './timeline-view.ts'

/** Makes the button that leads to what `selector` finds in the timeline, if it finds anything. */
type LeadTo = (name: string, selector: string, label: string) => Child

/** `rows` is the list that the reader came from. */
export function traceView(row: OverviewRow, rows: OverviewRow[]): HTMLElement {
  const detail = detailOf(row)
  const timeline = timelineView(detail)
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
  return h(
    'dl',
    { class: 'facts' },
    all.map(
      ([label, value]) =>
        value &&
        h(
          'div',
          { class: /^(?:Eval f|F)ile$/.test(label) && 'path' },
          h('dt', {}, label),
          h('dd', {}, value),
        ),
    ),
  )
}

function findingsCard({ signals, entries }: Detail, leadTo: LeadTo): Child {
  if (!signals.length) return entries.length > 0 && card('Findings', h('p', { class: 'muted' }, 'None.'))
  const items = signals.map(
    (
      { pattern, severity, confidence, source, description, suggestion, isHint, isAdvisory, dismissed },
      index,
    ) =>
      h(
        'div',
        { class: 'finding' },
        h(
          'div',
          {},
          h('strong', {}, pattern),
          ' ',
          badge(
            dismissed ? 'dismissed' : isAdvisory ? 'not counted' : isHint ? 'hint' : severity,
            isHint ? 'warning' : 'bad',
          ),
        ),
        h('p', {}, description),
        dismissed && h('p', {}, `Dismissed by the judge: ${dismissed.reason}`),
        dismissed?.evidence &&
          h(
            'p',
            { class: 'muted' },
            `Source, at step ${dismissed.evidence.step}: "${dismissed.evidence.quote}"`,
          ),
        !isHint && suggestion && h('p', { class: 'muted' }, `Suggestion: ${suggestion}`),
        h(
          'div',
          { class: 'note' },
          leadTo(pattern, `mark[data-findings~="${index}"]`, 'Show evidence'),
          `${source}, confidence ${confidence}`,
        ),
      ),
  )
  return card('Findings', items)
}

function scoreCard({ scorers }: OverviewRow, { analysis }: Detail): Child {
  const { breakdown = [], scores = {} } = analysis ?? {}
  const lines = [
    ...(breakdown.length > 1 ? breakdown : []),
    ...Object.entries({ ...scores, ...scorers }).map(([reason, points]) => ({
      points,
      reason: `for ${reason}, out of 100`,
    })),
  ]
  return (
    lines.length > 0 &&
    card(
      'Score',
      h(
        'dl',
        { class: 'points' },
        lines.flatMap(({ points, reason }) => [h('dt', {}, formatPoints(points)), h('dd', {}, reason)]),
      ),
    )
  )
}

function chartCards({ steps, analysis }: Detail): Child[] {
  const tokens = `Input tokens by step${analysis?.isEstimated ? ' (estimated)' : ''}`
  const times = steps.map(({ modelMs = 0, toolMs = 0 }) => [modelMs, toolMs])
  return [
    steps.length > 0 &&
      card(
        tokens,
        stepChart(
          tokens,
          steps.map(({ inputTokens }) => [inputTokens]),
          formatCount,
        ),
      ),
    times.flat().some(Boolean) &&
      card(
        'Time by step',
        stepChart('Time by step', times, formatMs),
        legend([
          ['model', 'series-0'],
          ['tools', 'series-1'],
        ]),
      ),
  ]
}

function remarkCards({ analysis }: Detail): Child[] {
  const { diagnostics = [], strengths = [] } = analysis ?? {}
  return [
    diagnostics.length > 0 &&
      card(
        'Diagnostics',
        diagnostics.map(({ name, description, remedy }, index) =>
          h(
            'p',
            {},
            h('strong', {}, name),
            ` ${description} `,
            diagnostics[index - 1]?.name !== name && h('span', { class: 'muted' }, remedy),
          ),
        ),
      ),
    strengths.length > 0 &&
      card(
        'Strengths',
        strengths.map((strength) => h('p', {}, strength)),
      ),
  ]
}
