import type { ModelReply } from '../gateway/client.ts'
import type { CallContext } from '../gateway/meter.ts'
import { checkModel, MODEL_RULE, type Model, type ResolvedModel } from '../providers/model.ts'
import type { DataOf, StoredMessage } from '../trace/events.ts'
import { withoutLeadingThinking } from '../trace/thinking-tags.ts'
import { TracegateError } from '../util/errors.ts'
import { checkOptions, is, type Rule } from '../util/options.ts'

/** A model that plays the user after the task's first message. */
export interface SimulatedUser {
  /** What the user wants. The conversation ends when it is reached, or cannot be. */
  goal: string
  persona?: string
  /** Defaults to the eval's model. */
  model?: Model
  /** The most messages that it sends. Defaults to 5. */
  maxTurns?: number
}

/** What the user says after the task's `input`: fixed turns, or a model's. */
export type User = readonly string[] | SimulatedUser

export const DEFAULT_USER_TURNS = 5
const DONE = '[DONE]'

const USER_RULES: Record<keyof SimulatedUser, Rule> = {
  goal: is.text,
  persona: is.string,
  model: MODEL_RULE,
  maxTurns: is.count,
}

export const isSimulated = (user: User | undefined): user is SimulatedUser =>
  user !== undefined && !Array.isArray(user)

export function checkUser(where: string, user: User | undefined): void {
  if (!isSimulated(user)) return
  checkOptions(`The user of ${where}`, user, USER_RULES, ['goal'])
  checkModel(`The user's model of ${where}`, user.model)
}

/** The user's next message, with what it cost. `text` is undefined when the user has finished. */
export async function simulateUser(
  { goal, persona }: SimulatedUser,
  model: ResolvedModel,
  history: StoredMessage[],
  context: CallContext,
): Promise<DataOf<'user.simulated'>> {
  const { completer } = await import('../gateway/client.ts')
  let response: ModelReply['response'] = {}
  const complete = completer(model, context, (reply) => {
    response = reply.response
  })
  const { text, truncated } = await complete({
    system: [
      'You play a person who is talking to an assistant. Write only what that person says next.',
      persona && `Who you are: ${persona}`,
      `Your goal: ${goal}`,
      `Do not invent facts that are not given here. Once your goal is reached, or clearly cannot be, write only ${DONE}`,
    ]
      .filter(Boolean)
      .join('\n'),
    user: history
      .map(({ role, text }) =>
        role === 'user' ? `You: ${text}` : `Assistant: ${withoutLeadingThinking(text)}`,
      )
      .join('\n\n'),
  })
  if (truncated || !text.trim()) {
    throw new TracegateError(
      'unreadable-reply',
      `The simulated user ("${model.id}") gave an empty or truncated reply. Try another model.`,
    )
  }
  return { text: text.includes(DONE) ? undefined : text.trim(), usage: response.usage, usd: response.usd }
}
