import { button, focusOn, h } from './dom.ts'

/** A finding, or a failure: what it points at in the timeline, and the control that leads there. */
export interface Subject {
  name: string
  selector: string
  origin: HTMLElement
}

/** Returns a function that jumps to a subject's first evidence, and shows Back and Next buttons there. */
export function evidenceTour(timeline: HTMLElement, subjects: Subject[]): (subject: Subject) => void {
  let controls: HTMLElement | undefined
  // Folding draws the marks anew, so they are looked up for each move.
  const stops = (): { subject: Subject; place: HTMLElement }[] =>
    subjects.flatMap((subject) =>
      Array.from(timeline.querySelectorAll<HTMLElement>(subject.selector), (place) => ({ subject, place })),
    )

  function visit(index: number): void {
    const all = stops()
    const stop = all[index % all.length]
    if (!stop) return
    controls?.remove()
    const back = (): void => {
      controls?.remove()
      focusOn(stop.subject.origin)
    }
    controls = h(
      'div',
      { class: 'tour', role: 'group', 'aria-label': 'Evidence' },
      button({ 'aria-keyshortcuts': 'Escape', title: 'Press Esc' }, '↑ Back', back),
      all.length > 1 &&
        button({ 'aria-keyshortcuts': 'n', title: 'Press n' }, 'Next evidence', () => visit(index + 1)),
      h('span', { class: 'note' }, `${stop.subject.name}, ${(index % all.length) + 1} of ${all.length}`),
    )
    stop.place.closest('.entry')?.querySelector('.said')?.append(controls)
    focusOn(stop.place)
  }
  return (subject) => visit(stops().findIndex((stop) => stop.subject === subject))
}
