import { asidesOf } from '../../analysis/conversations/split.ts'
import { callText } from '../../analysis/passages.ts'
import { hasSeveralAgents } from '../../trace/agents/links.ts'
import type { Run, Step } from '../../trace/view.ts'
import { groupBy } from '../../util/group-by.ts'
import { canonicalJson } from '../../util/json.ts'
import { oneLine } from '../../util/text.ts'
import { type LookPast, pastVolatile } from './past-volatile.ts'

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
  ({ userMessages, given, aside }) => ({
    label: aside ? 'is asked' : 'user says',
    text: (given?.messages ?? userMessages).map(({ text }) => text).join(' '),
  }),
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

/**
 * Where two runs first differ. Each conversation is compared with its counterpart,
 * as concurrent calls may finish in any order.
 */
export function firstDifference(before: Run, after: Run): FirstDifference | undefined {
  const main = ({ steps }: Run): Step[] => steps.filter(({ aside }) => !aside)
  const lookPast = pastVolatile(before, after)
  const differences = [[main(before), main(after)] as Pair, ...pairedAsides(before, after)].flatMap(
    (pair) => differenceIn(pair, before, after, lookPast) ?? [],
  )
  const [first] = differences.sort((a, b) => a.rank - b.rank)
  return first && { step: first.step, before: first.before, after: first.after }
}

type Pair = [old: Step[], now: Step[]]

/**
 * Pairs the side conversations of two runs:
 * by agent and request, then by agent, and last by order, since a changed prompt may change an agent's label.
 */
function pairedAsides(before: Run, after: Run): Pair[] {
  const pairs: Pair[] = []
  const [old, now] = [new Set(asidesOf(before)), new Set(asidesOf(after))]
  const keys: ((steps: Step[]) => string)[] = [
    ([first]) => `${first?.agent} ${first?.given?.messages.at(-1)?.text}`,
    ([first]) => first?.agent ?? '',
    () => '',
  ]
  for (const keyOf of keys) {
    const waiting = groupBy([...old].reverse(), keyOf)
    for (const steps of now) {
      const match = waiting.get(keyOf(steps))?.pop()
      if (!match) continue
      pairs.push([match, steps])
      old.delete(match)
      now.delete(steps)
    }
  }
  return [
    ...pairs,
    ...[...old].map((steps): Pair => [steps, []]),
    ...[...now].map((steps): Pair => [[], steps]),
  ]
}

function differenceIn(
  [olds, nows]: Pair,
  before: Run,
  after: Run,
  lookPast: LookPast,
): (FirstDifference & { rank: number }) | undefined {
  const isAside = (olds[0] ?? nows[0])?.aside
  for (let index = 0; index < Math.max(olds.length, nows.length); index++) {
    const [old, now] = [olds[index], nows[index]]
    for (const aspect of old && now ? ASPECTS : ASPECTS.slice(1)) {
      const ended = ({ status }: Run): ReturnType<Aspect> =>
        isAside ? { label: 'has', text: 'no such step' } : { label: 'has ended:', text: status }
      const [a, b] = [old ? aspect(old) : ended(before), now ? aspect(now) : ended(after)]
      const isResult = aspect === ASPECTS.at(-1)
      const [was, is] = lookPast(a.key ?? a.text, b.key ?? b.text, isResult)
      if (a.label === b.label && was === is) continue
      ;[a.text, b.text] = lookPast(a.text, b.text, isResult)
      const from = startOfExcerpt(a.text, b.text)
      const excerpt = ({ label, text }: ReturnType<Aspect>, run: Run, step?: Step): string => {
        const agent = step && label !== 'user says' && hasSeveralAgents(run.steps) ? `${step.agent} ` : ''
        return `${agent}${label} ${from ? '…' : ''}${oneLine(text.slice(from).toWellFormed(), EXCERPT_LENGTH) || '(nothing)'}`
      }
      const step = now?.step ?? old?.step ?? 0
      // A difference in a result ranks after the steps that ran inside its call.
      const next = isResult ? (nows[index + 1]?.step ?? after.steps.length + 1) : undefined
      return {
        step,
        before: excerpt(a, before, old),
        after: excerpt(b, after, now),
        rank: next ? next - 0.5 : step,
      }
    }
  }
  return undefined
}

function startOfExcerpt(a: string, b: string): number {
  let same = 0
  while (same < a.length && a[same] === b[same]) same++
  return same > LEAD_LENGTH * 2 ? same - LEAD_LENGTH : 0
}

/** What a step was told, what it did and what it got back. Two steps are alike if these are. */
export function aspectsOf(step: Step): string[] {
  return ASPECTS.map((aspect) => {
    const { key, text } = aspect(step)
    return key ?? text
  })
}
