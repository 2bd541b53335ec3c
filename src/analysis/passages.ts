import { hasSeveralAgents } from '../trace/agents/links.ts'
import type { ToolDefinition } from '../trace/events.ts'
import { textWithCalls } from '../trace/history.ts'
import type { Place, Run, Step, ToolCall, UserMessage } from '../trace/view.ts'
import { textOf } from '../util/json.ts'
import type { Evidence } from './types.ts'

/** A piece of a run's text that evidence can quote. */
export interface Passage extends Place {
  /** `asked` is a message that the user did not write. `tools` occurs only among several agents. */
  kind: 'prompt' | 'tools' | 'history' | 'user' | 'asked' | 'thinking' | 'reply' | 'call' | 'result'
  text: string
  call?: ToolCall
  /** Set only for a message in the task's history. */
  role?: 'user' | 'assistant'
}

export const callText = ({ name, input }: ToolCall): string => `${name}(${textOf(input)})`

/** Everything that was said in a run, in order. */
export function passagesOf(run: Run): Passage[] {
  const passages: Passage[] = []
  const add = (kind: Passage['kind'], text: string, { step, sourceIndex }: Place, call?: ToolCall): void => {
    // Many models write a line break before a call, or an empty block of thinking.
    if (call || (kind === 'user' ? text : text.trim())) passages.push({ kind, text, step, sourceIndex, call })
  }
  const newlyGivenTo = hasSeveralAgents(run.steps) ? newlyGiven(run) : undefined
  if (!newlyGivenTo) add('prompt', run.prompt, { step: 1 })
  for (const { role, ...said } of run.history ?? [])
    passages.push({ kind: 'history', role, text: `${role}: ${textWithCalls(said)}`, step: 1 })
  for (const step of run.steps) {
    for (const message of step.userMessages) add('user', message.text, message)
    // Joined into one passage, because a coding agent's first step can have a dozen context notes.
    if (step.context?.[0]) add('asked', step.context.map(({ text }) => text).join('\n\n'), step.context[0])
    for (const [kind, text] of newlyGivenTo?.(step) ?? []) add(kind, text, step)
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
  const last = run.steps.findLast(({ aside }) => !aside || !newlyGivenTo)
  if (run.output !== last?.text) {
    const output: Passage = { kind: 'reply', text: run.output, step: last?.step ?? 1 }
    const next = newlyGivenTo ? passages.findIndex(({ step }) => step > output.step) : -1
    if (output.text.trim()) passages.splice(next < 0 ? passages.length : next, 0, output)
  }
  return passages
}

/** Returns a function to call on each step in order. It gives the prompt, tools and messages not listed so far. */
function newlyGiven(run: Run): (step: Step) => [Passage['kind'], string][] {
  const shown = new Set<string | UserMessage>(run.userMessages)
  const toolsShown = new Map<string, ToolDefinition[]>()
  const isNew = (item: string | UserMessage): boolean => shown.size < shown.add(item).size
  return ({ agent, given }) => {
    const { prompt = '', tools = [], messages = [] } = given ?? {}
    const unshown: [Passage['kind'], string][] = isNew(prompt) ? [['prompt', prompt]] : []
    const before = toolsShown.get(agent) ?? []
    if (tools !== before && (tools.length || before.length))
      unshown.push(['tools', tools.map(({ name }) => name).join(', ') || '(none)'])
    toolsShown.set(agent, tools)
    for (const message of messages) if (isNew(message)) unshown.push(['asked', message.text])
    return unshown
  }
}

export function resultPlace({ step, resultSourceIndex }: ToolCall): Place {
  return { step, sourceIndex: resultSourceIndex }
}

/** Finds a quote, looking in `step` first. Whitespace may differ, and the result quotes the trace exactly. */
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

/** The passages of a step that a quote most likely came from. Evidence records only the step. */
export function sourcesOf({ quote, sourceIndex }: Evidence, ofStep: Passage[]): Passage[] {
  const claims: ((passage: Passage) => boolean)[] = [
    (passage) => passage.sourceIndex === sourceIndex,
    ({ kind, call }) => kind === 'call' && call?.name === quote,
    ({ kind }) => kind === 'reply' || kind === 'call',
    ({ kind }) => kind !== 'prompt' && kind !== 'tools',
  ]
  return claims.reduce(
    (holders, claim) => (holders.some(claim) ? holders.filter(claim) : holders),
    ofStep.filter(({ text }) => quote && text.includes(quote)),
  )
}
