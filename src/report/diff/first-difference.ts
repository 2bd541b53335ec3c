import { asidesOf } from '../../analysis/conversations/split.ts'
import { callText } from '../../analysis/passages.ts'
import { hasSeveralAgents } from '../../trace/agents/links.ts'
import type { Run, Step } from '../../trace/view.ts'
import { groupBy } from '../../util/group-by.ts'
import { isObject, type Json, textOf } from '../../util/json.ts'
import { oneLine } from '../../util/text.ts'
import { type LookPast, pastVolatile } from './past-volatile.ts'

const EXCERPT_LENGTH = 120
const LEAD_LENGTH = 30

/** Where two runs of one task first differ. */
export interface FirstDifference {
  step: number
  before: string
  after: string
}

/** A step's messages, its calls or reply, or its results. Each message, call or result is one part. */
interface Aspect {
  label: 'user says' | 'is asked' | 'calls' | 'replies' | 'gets' | 'has' | 'has ended:'
  parts: string[]
  /** Undefined if the run has no such step. */
  step?: Step
}

/** The first aspect in which two runs differ. */
export interface Parting {
  step: number
  /** Orders it among other partings. */
  rank: number
  /** With the volatile values that come before the difference masked. */
  before: Aspect
  after: Aspect
  /** The index of the part that differs, and its text in the later run, unmasked. */
  index: number
  text: string
}

/** `value`, with its keys in the order that they have in `like`. */
function inOrderOf(like: Json | undefined, value: Json | undefined): Json | undefined {
  if (Array.isArray(like) && Array.isArray(value))
    return value.map((item, index) => inOrderOf(like[index], item) ?? null)
  if (!isObject(like) || !isObject(value)) return value
  const keys = Object.keys({ ...like, ...value }).filter((key) => Object.hasOwn(value, key))
  return Object.fromEntries(keys.map((key) => [key, inOrderOf(like[key], value[key])]))
}

// Thinking, and the text beside a call, differ in every recording, so they are not compared.
function aspectsOf(step: Step, like = step): Aspect[] {
  const { userMessages, given, aside, toolCalls, text } = step
  const messages = (given?.messages ?? userMessages).map((message) => message.text)
  const calls = toolCalls.map((call, index) =>
    callText({ ...call, input: inOrderOf(like.toolCalls[index]?.input, call.input) ?? null }),
  )
  const results = toolCalls.flatMap(({ output }, index) =>
    output === undefined ? [] : textOf(inOrderOf(like.toolCalls[index]?.output, output) ?? ''),
  )
  return [
    { step, label: aside ? 'is asked' : 'user says', parts: messages },
    calls.length ? { step, label: 'calls', parts: calls } : { step, label: 'replies', parts: [text] },
    { step, label: 'gets', parts: results },
  ]
}

/** Each conversation is compared with its counterpart, as concurrent calls may finish in any order. */
export function partingOf(before: Run, after: Run): Parting | undefined {
  const main = ({ steps }: Run): Step[] => steps.filter(({ aside }) => !aside)
  const lookPast = pastVolatile(before, after)
  return [[main(before), main(after)] as Pair, ...pairedAsides(before, after)]
    .flatMap((pair) => partingIn(pair, before, after, lookPast) ?? [])
    .sort((a, b) => a.rank - b.rank)[0]
}

/** Where two runs first differ, with an excerpt of each. */
export function firstDifference(before: Run, after: Run): FirstDifference | undefined {
  const parting = partingOf(before, after)
  if (!parting) return undefined
  const same = sharedLength(parting.before.parts.join(', '), parting.after.parts.join(', '))
  const from = same > LEAD_LENGTH * 2 ? same - LEAD_LENGTH : 0
  const excerpt = ({ label, parts, step }: Aspect, run: Run): string => {
    const agent = step && label !== 'user says' && hasSeveralAgents(run.steps) ? `${step.agent} ` : ''
    const text = oneLine(parts.join(', ').slice(from).toWellFormed(), EXCERPT_LENGTH)
    return `${agent}${label} ${from ? '…' : ''}${text || '(nothing)'}`
  }
  return { step: parting.step, before: excerpt(parting.before, before), after: excerpt(parting.after, after) }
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

function partingIn([olds, nows]: Pair, before: Run, after: Run, lookPast: LookPast): Parting | undefined {
  const ended = ({ status }: Run): Aspect =>
    (olds[0] ?? nows[0])?.aside
      ? { label: 'has', parts: ['no such step'] }
      : { label: 'has ended:', parts: [status] }
  for (let at = 0; at < Math.max(olds.length, nows.length); at++) {
    const [old, now] = [olds[at], nows[at]]
    const [was, is] = [old && aspectsOf(old, now), now && aspectsOf(now)]
    // If one run lacks the step, show the other run's action, which says more than its input.
    for (const aspect of old && now ? [0, 1, 2] : [1]) {
      const [a, b] = [was?.[aspect] ?? ended(before), is?.[aspect] ?? ended(after)]
      const texts = [...b.parts]
      const index = a.label === b.label ? firstUnlike(a, b, lookPast) : 0
      if (index < 0) continue
      const step = now?.step ?? old?.step ?? 0
      // A difference in a result ranks after the steps that ran inside its call.
      const rank = b.label === 'gets' ? (nows[at + 1]?.step ?? after.steps.length + 1) - 0.5 : step
      return { step, rank, before: a, after: b, index, text: texts[index] ?? '' }
    }
  }
  return undefined
}

/** The index of the first part that differs, or -1. It masks the volatile values up to there. */
function firstUnlike({ label, parts: olds }: Aspect, { parts: nows }: Aspect, lookPast: LookPast): number {
  for (let index = 0; index < Math.max(olds.length, nows.length); index++) {
    const [old, now] = [olds[index], nows[index]]
    if (old === undefined || now === undefined) return index
    ;[olds[index], nows[index]] = lookPast(old, now, label === 'gets')
    if (olds[index] !== nows[index]) return index
  }
  return -1
}

export function sharedLength(a: string, b: string): number {
  let same = 0
  while (same < a.length && a[same] === b[same]) same++
  return same
}
