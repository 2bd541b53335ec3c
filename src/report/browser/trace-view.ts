import type { Detail, Row } from '../html/data.ts'
import { formatCount, formatMs, formatPoints, formatUsd } from '../units.ts'
import { legend, stepChart } from './charts.ts'
import { button, type Child, card, focusOn, h, heading } from './dom.ts'
import { badge, resultBadge, titleOf, traceLink } from './labels.ts'
import { messageViews } from './messages.ts'
import { detailOf, trialsOf, variantsOf } from './store.ts'
import { timelineView } from './timeline-view.ts'

/** `rows` is the list that the reader came from. */
export function traceView(row: Row, rows: Row[]): HTMLElement {
  const detail = detailOf(row)
  const timeline = timelineView(detail)
  const position = rows.indexOf(row)
  const neighbour = (other: Row | undefined, label: string, key: string): Child =>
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
      trialsOf(row.taskId).length > 0 && h('a', { href: `#trials=${row.taskId}` }, 'Compare trials'),
      variantsOf(row.variantsId).length > 0 &&
        h('a', { href: `#variants=${row.variantsId}` }, 'Compare variants'),
      neighbour(rows[position - 1], '← Previous', 'k'),
      neighbour(rows[position + 1], 'Next →', 'j'),
    ),
    h('div', { class: 'title' }, heading(titleOf(row)), resultBadge(row)),
    facts(row, detail),
    h(
      'div',
      { class: 'split' },
      h(
        'aside',
        {},
        findingsCard(detail, timeline),
        chartCards(detail),
        scoreCard(row, detail),
        remarkCards(detail),
      ),
      h('div', {}, messageViews(row, detail), timeline),
    ),
  )
}

function facts(
  { result, scorers = {}, score, status, steps, tokens, usd, ms }: Row,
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

function findingsCard({ signals, entries }: Detail, timeline: HTMLElement): Child {
  if (!signals.length) return entries.length > 0 && card('Findings', h('p', { class: 'muted' }, 'None.'))
  const items = signals.map(
    ({ pattern, severity, confidence, source, description, suggestion, isHint, isAdvisory }, index) => {
      const marks = [...timeline.querySelectorAll<HTMLElement>(`mark[data-findings~="${index}"]`)]
      let visits = 0
      const visit = (): void => focusOn(marks[visits++ % marks.length] ?? null)
      return h(
        'div',
        { class: 'finding' },
        h(
          'div',
          {},
          h('strong', {}, pattern),
          ' ',
          badge(isAdvisory ? 'not counted' : isHint ? 'hint' : severity, isHint ? 'warning' : 'bad'),
        ),
        h('p', {}, description),
        !isHint && suggestion && h('p', { class: 'muted' }, `Suggestion: ${suggestion}`),
        h(
          'div',
          { class: 'note' },
          marks.length > 0 &&
            button(
              { class: 'link' },
              marks.length > 1 ? `Show evidence (${marks.length})` : 'Show evidence',
              visit,
            ),
          `${source}, confidence ${confidence}`,
        ),
      )
    },
  )
  return card('Findings', items)
}

function scoreCard({ scorers }: Row, { analysis }: Detail): Child {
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
