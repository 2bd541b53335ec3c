import type { Detail, Row } from '../html/data.ts'
import type { Tone } from '../table.ts'
import { h } from './dom.ts'

/** The failure, and then whatever else there is to say of a trace. */
export function messageViews({ result }: Row, { failure, messages }: Detail): HTMLElement[] {
  return [
    ...(failure ? [messageView(failure, result === 'error' ? 'warning' : 'bad')] : []),
    ...messages.map((message) => messageView(message, 'warning')),
  ]
}

function messageView(message: string, tone: Tone): HTMLElement {
  // Wrapping would move carets away from what they point at.
  const layout = /^ +\^/m.test(message) ? '' : ' wrapped'
  return h('pre', { class: `message ${tone}${layout}`, tabindex: 0 }, message)
}
