import type { Run, Step, ToolCall } from '../../../trace/view.ts'
import { addTo } from '../../../util/group-by.ts'
import { oneLine } from '../../../util/text.ts'
import { type Conversation, numberInRun } from '../../conversations/conversation.ts'
import { callText } from '../../passages.ts'
import { callKey, leavesOf } from '../reading/calls.ts'
import { effectOf, mayHaveChanged } from '../reading/effects.ts'
import { isPending, isTransient } from '../reading/outcomes.ts'
import { nameSentence } from '../reading/sentence.ts'
import { sentencesOf, thoughtOf, wordsOf } from '../reading/words.ts'
import { quoting, quotingCall, type Signal } from './detector.ts'

/** How many tries of a pending job or a transient error are allowed before they count as a loop. */
const MAX_FAIR_TRIES = 4
/** The most steps between repeats in a loop. A later repeat is `context_degradation`. */
export const LOOP_SPAN = 4
const SAME_THOUGHT = 0.8
const MIN_THOUGHT_WORDS = 8

export function* circularReasoning(run: Conversation): Iterable<Signal> {
  const repeats = repeatedCalls(run)
  for (const calls of repeats)
    yield {
      kind: calls.length > 2 ? 'proof' : 'unsupported',
      description: `${oneLine(callText(calls[0] as ToolCall), 80)} was called ${calls.length} times with the same result.`,
      suggestion:
        'Tell the agent to use a result that it already has, and to change its approach when a call brings nothing new.',
      evidence: calls.map((call, index) => quotingCall(call, index ? 'the same call and result' : undefined)),
    }
  const covered = new Set(repeats.flat().map(({ step }) => step))
  const isNew = ({ step }: Step): boolean => !covered.has(step)
  for (const steps of cyclesOf(run).filter((cycle) => cycle.some(isNew))) {
    for (const { step } of steps) covered.add(step)
    const [first, ...later] = steps.map(({ toolCalls }) => toolCalls[0]) as [ToolCall, ...ToolCall[]]
    const again = later.find((call) => isSameCall(first, call)) ?? first
    yield {
      kind: 'proof',
      description: `For ${steps.length} steps the agent went round the same calls, with the same results.`,
      suggestion:
        'Tell the agent to keep track of what it has tried, and to stop and say so when it is back where it was.',
      evidence: [quotingCall(again, `back where it was at step ${numberInRun(run, first.step)}`)],
    }
  }
  for (const steps of repeatedThoughts(run).filter((stretch) => stretch.slice(1).some(isNew)))
    yield {
      kind: 'unsupported',
      description: `The agent had the same thought in ${steps.length} steps in a row.`,
      suggestion:
        'Tell the agent to state what it learned from the last result before it picks the next step.',
      evidence: steps.map((step, index) =>
        quoting(step, thoughtOf(step), index ? 'the same thought' : undefined),
      ),
    }
  for (const thought of run.thinking) {
    const sentence = repeatedSentence(thought.text)
    if (sentence)
      yield {
        kind: 'proof',
        description: 'The agent thought the same sentence three times or more in one step.',
        suggestion: 'Tell the agent to act, or to ask, once it has weighed its options.',
        evidence: [quoting(thought, sentence, 'again and again')],
      }
  }
}

/** Groups of identical calls with identical results, with no write or user message between them. */
function repeatedCalls({ steps }: Run): ToolCall[][] {
  const groups: ToolCall[][] = []
  const open = new Map<string, ToolCall[]>()
  const resolved = new Set<ToolCall[]>()
  for (const step of steps) {
    if (step.userMessages.length) open.clear()
    for (const call of step.toolCalls) {
      if (call.output === undefined) continue
      const key = callKey(call)
      const earlier = open.get(key) ?? []
      const last = earlier.at(-1)
      if (last && last.outputText !== call.outputText) resolved.add(earlier)
      const continues = last?.outputText === call.outputText && call.step - last.step <= LOOP_SPAN
      const group = continues ? earlier : []
      if (group.push(call) === 2) groups.push(group)
      if (mayHaveChanged(call) && !continues) open.clear()
      open.set(key, group)
    }
  }
  return groups.filter((group) => {
    const [first, second] = group as [ToolCall, ToolCall]
    // Just two calls are a loop only if they are in the same step or in consecutive steps.
    if (group.length === 2 && second.step - first.step > 1) return false
    if (nameSentence(first.name).has('waitVerb')) return false
    // If the result changed in the end, the repeats were polling, even if no result said "pending".
    if (resolved.has(group)) return false
    if (mayYetChange(first)) return group.length > MAX_FAIR_TRIES
    // The same action twice in one step may be deliberate, as in adding two of an item.
    return group.length > 2 || effectOf(first) === 'read' || first.step !== second.step
  })
}

const mayYetChange = (call: ToolCall): boolean => isPending(call) || isTransient(call)

/** Finds cycles of two or three steps that repeat with the same results, including writes. */
function cyclesOf({ steps }: Run): Step[][] {
  const isSame = (a: Step | undefined, b: Step | undefined): boolean =>
    Boolean(a?.toolCalls.length) &&
    a?.toolCalls.length === b?.toolCalls.length &&
    Boolean(a?.toolCalls.every((call, index) => isSameCall(call, b?.toolCalls[index])))
  const cycles: Step[][] = []
  for (const period of [2, 3]) {
    let length = 0
    for (let index = period; index <= steps.length; index++) {
      if (isSame(steps[index], steps[index - period]) && !isSame(steps[index], steps[index - 1])) {
        length++
        continue
      }
      const stretch = length >= period ? steps.slice(index - length - period, index) : []
      const waits = stretch.some(({ toolCalls }) => toolCalls.some(mayYetChange))
      if (stretch.length && !waits) cycles.push(stretch)
      length = 0
    }
  }
  return cycles
}

const isSameCall = (a: ToolCall, b: ToolCall | undefined): boolean =>
  a.name === b?.name && a.outputText === b.outputText && callKey(a) === callKey(b)

/** Runs of consecutive steps that repeat the same thought and make no progress. */
function repeatedThoughts({ steps }: Run): Step[][] {
  const stretches: Step[][] = []
  for (const [index, step] of steps.entries()) {
    const previous = steps[index - 1]
    if (!previous || step.userMessages.length || !repeatsThought(previous, step)) continue
    const last = stretches.at(-1)
    if (last?.at(-1) === previous) last.push(step)
    else stretches.push([previous, step])
  }
  return stretches
}

function repeatsThought(previous: Step, step: Step): boolean {
  const [before, now] = [thoughtOf(previous), thoughtOf(step)]
  if (!before || !step.toolCalls.length) return false
  const oldResults = new Set(previous.toolCalls.map(({ outputText }) => outputText))
  const learns = step.toolCalls.some((call) => !call.isError && !oldResults.has(call.outputText))
  // With a new result, only a long thought that comes back word for word is a sign of being stuck.
  if (learns && now !== before) return false
  const [earlier, words] = [new Set(wordsOf(before)), new Set(wordsOf(now))]
  const all = new Set([...earlier, ...words]).size
  const likeness = (earlier.size + words.size - all) / all
  if (words.size < MIN_THOUGHT_WORDS * (learns ? 2 : 1) || likeness < SAME_THOUGHT) return false
  // The same words about the next item of a list are progress.
  const items = step.toolCalls.flatMap(({ input }) => leavesOf(input)).map(({ value }) => String(value))
  const movesOn = items.some((item) => item.length < 80 && now.includes(item) && !before.includes(item))
  return !movesOn && !previous.toolCalls.some(mayYetChange)
}

/** A sentence that appears three or more times in one block of thinking. */
function repeatedSentence(text: string): string | undefined {
  const seen = new Map<string, string[]>()
  return (text.length > 100 ? sentencesOf(text) : []).find(
    (sentence) =>
      addTo(seen, sentence, sentence).length > 2 &&
      /[.?。？]$/.test(sentence) &&
      wordsOf(sentence).length >= MIN_THOUGHT_WORDS,
  )
}
