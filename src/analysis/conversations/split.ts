import { hasSeveralAgents } from '../../trace/agents/links.ts'
import { inferStatus, lastAnswer, type Run, type Step } from '../../trace/view.ts'
import { once } from '../../util/once.ts'
import { type Conversation, requestsOf } from './conversation.ts'

/**
 * The most earlier steps that an aside inherits.
 * It keeps the work linear when a router is shown the whole history at each turn.
 */
const MAX_HISTORY = 30

/** Splits a run into the conversation with the user, across handoffs and turns, followed by each aside. */
export const conversationsOf = once((run: Run): Conversation[] => {
  if (!run.steps[0]?.given) return [run]
  const main = viewOf(
    run,
    run.steps.filter(({ aside }) => !aside),
  )
  for (const message of run.userMessages)
    if (message.step > run.steps.length) main.userMessages.push({ ...message, step: main.steps.length + 1 })

  const isShared = hasSeveralAgents(run.steps)
  const requests = isShared ? requestsOf(run) : []
  const fromUser = new Set(isShared ? run.userMessages : [])
  return [
    main,
    ...asidesOf(run).map((steps) => {
      const heard = steps.flatMap(({ step, given }) =>
        (given?.messages ?? []).flatMap((message) => {
          const said = fromUser.has(message) ? message.text : (requests[step - 1] ?? '')
          return message.text.includes(said) ? said : []
        }),
      )
      return asideOf(run, steps, heard.join('\n').trim())
    }),
  ]
})

/** The steps marked `aside`, grouped by conversation. */
export function asidesOf({ steps }: Run): Step[][] {
  const all: Step[][] = []
  const byLastStep = new Map<number | undefined, Step[]>()
  for (const step of steps.filter(({ aside }) => aside)) {
    const earlier = byLastStep.get(step.given?.after) ?? []
    if (earlier.push(step) === 1) all.push(earlier)
    byLastStep.delete(step.given?.after)
    byLastStep.set(step.step, earlier)
  }
  return all
}

function asideOf(run: Run, steps: Step[], overheard: string): Conversation {
  const view = viewOf(run, steps)
  const before = (step: Step | undefined): Step | undefined => run.steps[(step?.given?.after ?? 0) - 1]
  const history: Step[] = []
  let earlier = before(steps[0])
  for (; earlier && history.length < MAX_HISTORY; earlier = before(earlier)) history.unshift(earlier)
  // Only an agent with tools and its own task can leave work undone. A guardrail that just says "OK" has not.
  const hasTask = Boolean(view.tools?.length) && !overheard && !history.length
  return {
    ...view,
    status: hasTask ? inferStatus(steps) : 'incomplete',
    output: lastAnswer(steps),
    branchedFrom: { steps: history, isCut: earlier !== undefined },
    overheard,
  }
}

function viewOf(run: Run, originals: Step[]): Conversation {
  const steps = originals.map((original, index): Step => {
    const renumbered = <Item>(items: Item[] = []): Item[] =>
      items.map((item) => ({ ...item, step: index + 1 }))
    return {
      ...original,
      step: index + 1,
      userMessages: renumbered(original.given?.messages),
      thinking: renumbered(original.thinking),
      toolCalls: renumbered(original.toolCalls),
    }
  })
  const userMessages = steps.flatMap((step) => step.userMessages)
  const { prompt = '', tools } = steps.at(-1)?.given ?? {}
  return {
    ...run,
    prompt,
    // An imported log may not say which tools there were.
    tools: run.tools && tools,
    input: userMessages[0]?.text ?? '',
    events: [],
    steps,
    userMessages,
    thinking: steps.flatMap((step) => step.thinking),
    toolCalls: steps.flatMap((step) => step.toolCalls),
    originals,
  }
}
