import type { Place, Run, ToolCall } from '../trace/view.ts'
import { textOf } from '../util/json.ts'
import type { Evidence } from './types.ts'

/** A stretch of a run's text that can be quoted. */
export interface Passage extends Place {
  kind: 'prompt' | 'user' | 'thinking' | 'reply' | 'call' | 'result'
  text: string
  call?: ToolCall
}

export const callText = ({ name, input }: ToolCall): string => `${name}(${textOf(input)})`

/** Everything that was said in a run, in order. */
export function passagesOf(run: Run): Passage[] {
  const passages: Passage[] = []
  const add = (kind: Passage['kind'], text: string, { step, sourceIndex }: Place, call?: ToolCall): void => {
    if (text || call) passages.push({ kind, text, step, sourceIndex, call })
  }
  add('prompt', run.prompt, { step: 1 })
  for (const step of run.steps) {
    for (const message of step.userMessages) add('user', message.text, message)
    for (const thought of step.thinking) add('thinking', thought.text, thought)
    add('reply', step.text, step)
    for (const call of step.toolCalls) {
      add('call', callText(call), call, call)
      if (call.output !== undefined) add('result', call.outputText, resultPlace(call), call)
    }
  }
  for (const message of run.userMessages)
    if (message.step > run.steps.length) add('user', message.text, message)
  // A user's own agent may return something other than its model's last reply.
  if (run.output !== run.steps.at(-1)?.text) add('reply', run.output, { step: Math.max(run.steps.length, 1) })
  return passages
}

export function resultPlace({ step, resultSourceIndex }: ToolCall): Place {
  return { step, sourceIndex: resultSourceIndex }
}

/** Finds a quote, in `step` if it is there. It may differ in white space; the evidence has the trace's words. */
export function locate(passages: Passage[], quote: string, step?: number): Evidence | undefined {
  const wanted = quote.trim()
  if (!wanted) return undefined
  const inOrder = [...passages.filter((passage) => passage.step === step), ...passages]
  const exact = inOrder.find(({ text }) => text.includes(wanted))
  if (exact) return { quote: wanted, step: exact.step, sourceIndex: exact.sourceIndex }
  const squeezed = wanted.replace(/\s+/g, '')
  for (const { text, step, sourceIndex } of inOrder) {
    const start = text.replace(/\s+/g, '').indexOf(squeezed)
    if (start < 0) continue
    const [from, to] = [indexOfNonSpace(text, start), indexOfNonSpace(text, start + squeezed.length - 1)]
    return { quote: text.slice(from, to + 1), step, sourceIndex }
  }
  return undefined
}

function indexOfNonSpace(text: string, nth: number): number {
  let before = 0
  for (const { 0: word, index } of text.matchAll(/\S+/g)) {
    if (before + word.length > nth) return index + nth - before
    before += word.length
  }
  return text.length
}

/** Evidence names a step but no passage. Of those that hold the quote, these have the best claim to it. */
export function sourcesOf({ quote, sourceIndex }: Evidence, ofStep: Passage[]): Passage[] {
  const claims: ((passage: Passage) => boolean)[] = [
    (passage) => passage.sourceIndex === sourceIndex,
    ({ kind, call }) => kind === 'call' && call?.name === quote,
    ({ kind }) => kind === 'reply' || kind === 'call',
    ({ kind }) => kind !== 'prompt',
  ]
  return claims.reduce(
    (holders, claim) => (holders.some(claim) ? holders.filter(claim) : holders),
    ofStep.filter(({ text }) => quote && text.includes(quote)),
  )
}
