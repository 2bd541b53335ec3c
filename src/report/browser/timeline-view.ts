import type { Detail } from '../html/data.ts'
import { formatMs } from '../units.ts'
import { h } from './dom.ts'
import { entryView } from './entry-view.ts'

/** The views of the entries, by step. A lone agent's prompt and history are step 0. */
export function stepViews({ entries, signals, steps, callouts }: Detail): Map<number, HTMLElement[]> {
  const views = new Map<number, HTMLElement[]>()
  let headed = 0
  for (const [index, entry] of entries.entries()) {
    const { modelMs: ms, agent, isAside } = steps[entry.step - 1] ?? {}
    const view = entryView(
      entry,
      signals,
      callouts.filter((own) => own.entry === index),
    )
    const isSetting = entry.kind === 'history' || (entry.kind === 'prompt' && !agent)
    const step = isSetting ? 0 : entry.step
    const own = views.get(step) ?? []
    views.set(step, own)
    // What the user says comes before the heading of the step that answers it.
    const isInStep = !isSetting && entry.kind !== 'user'
    if (isInStep && isAside) view.classList.add('beside')
    if (isInStep && step > headed) {
      headed = step
      own.push(
        h(
          'h3',
          { class: isAside ? 'step beside' : 'step', 'data-step': step },
          `Step ${step}`,
          agent && h('span', { class: 'agent' }, agent),
          ms !== undefined && h('span', {}, formatMs(ms)),
        ),
      )
    }
    own.push(view)
  }
  return views
}
