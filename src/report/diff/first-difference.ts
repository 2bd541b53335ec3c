import { callText } from '../../analysis/passages.ts'
import type { Run, Step } from '../../trace/view.ts'
import { canonicalJson } from '../../util/json.ts'
import { oneLine } from '../../util/text.ts'

const EXCERPT_LENGTH = 120
const LEAD_LENGTH = 30

/** Where two runs of one task part ways. */
export interface FirstDifference {
  step: number
  before: string
  after: string
}

/** One aspect of a step: `key` is compared, and `text` is shown. */
type Aspect = (step: Step) => { key?: string; label: string; text: string }

// Thinking, and what is said beside a call, change with every recording and are no change of behaviour.
const ASPECTS: Aspect[] = [
  ({ userMessages }) => ({ label: 'user says', text: userMessages.map(({ text }) => text).join(' ') }),
  ({ toolCalls, text }) =>
    toolCalls.length
      ? {
          key: canonicalJson(toolCalls.map(({ name, input }) => [name, input])),
          label: 'calls',
          text: toolCalls.map(callText).join(', '),
        }
      : { label: 'replies', text },
  ({ toolCalls }) => ({ label: 'gets', text: toolCalls.map(({ outputText }) => outputText).join(', ') }),
]

export function firstDifference(before: Run, after: Run): FirstDifference | undefined {
  for (let index = 0; index < Math.max(before.steps.length, after.steps.length); index++) {
    const [old, now] = [before.steps[index], after.steps[index]]
    for (const aspect of old && now ? ASPECTS : ASPECTS.slice(1)) {
      const ended = ({ status }: Run): ReturnType<Aspect> => ({ label: 'has ended:', text: status })
      const [a, b] = [old ? aspect(old) : ended(before), now ? aspect(now) : ended(after)]
      if (a.label === b.label && (a.key ?? a.text) === (b.key ?? b.text)) continue
      const from = startOfExcerpt(a.text, b.text)
      const excerpt = ({ label, text }: ReturnType<Aspect>): string =>
        `${label} ${from ? '…' : ''}${oneLine(text.slice(from).toWellFormed(), EXCERPT_LENGTH) || '(nothing)'}`
      return { step: index + 1, before: excerpt(a), after: excerpt(b) }
    }
  }
  return undefined
}

function startOfExcerpt(a: string, b: string): number {
  let same = 0
  while (same < a.length && a[same] === b[same]) same++
  return same > LEAD_LENGTH * 2 ? same - LEAD_LENGTH : 0
}
