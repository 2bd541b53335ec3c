import type { OverviewRow } from '../html/data.ts'
import { linkTo, traceLink } from './address.ts'
import { type Child, h } from './dom.ts'
import { taskName } from './labels.ts'
import { report } from './store.ts'

const SHOWN = 12
const KINDS = [
  { kind: 'broke', title: 'Broke', tone: 'bad' },
  { kind: 'fixed', title: 'Fixed', tone: 'good' },
  {
    kind: 'failed',
    title: report.rows.some(({ lead }) => lead?.kind === 'broke') ? 'Also failed' : 'Failed',
    tone: 'bad',
  },
]

/** The tasks that broke, were fixed or just failed, each with its reason. */
export function leadCards(): Child[] {
  return KINDS.map(({ kind, title, tone }) => {
    const items = report.rows
      .filter(({ lead }) => lead?.kind === kind)
      .sort((a, b) => Number(a.result === 'tolerated') - Number(b.result === 'tolerated'))
      .map(item)
    return (
      items.length > 0 &&
      h(
        'section',
        { class: `card lead ${tone}` },
        h('h2', {}, `${title} (${items.length})`),
        h('ul', {}, items.slice(0, SHOWN)),
        items.length > SHOWN &&
          h('details', {}, h('summary', {}, `${items.length - SHOWN} more`), h('ul', {}, items.slice(SHOWN))),
      )
    )
  })
}

function item(row: OverviewRow): HTMLElement {
  const href = row.variantsId ? linkTo('variants', row.variantsId) : traceLink(row)
  const notes = [
    row.eval,
    row.lead?.was,
    (row.result === 'tolerated' || row.result === 'flaky') && row.result,
    row.result === 'error' && 'could not be checked',
  ]
  return h(
    'li',
    {},
    h('a', { href }, taskName(row)),
    h('span', { class: 'note' }, ` ${notes.filter(Boolean).join(' · ')}`),
    row.reason && h('div', { class: 'clipped', title: row.reason }, row.reason),
  )
}
