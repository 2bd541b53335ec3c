import type { Reply } from '../providers/api.ts'
import { clientCalls, replyText } from '../providers/content.ts'
import type { Status, StopReason } from '../trace/events.ts'
import { endsRun } from '../trace/final-call.ts'

export interface Ending {
  status: Status
  /** The reply to the user. */
  output: string
  /** What the user's own agent returned. */
  value?: unknown
  /** The error that the user's own agent threw. Its calls are still recorded, so that the failure replays. */
  thrown?: Error
}

type Ended = Pick<Reply, 'blocks' | 'usage'> & { stop?: StopReason }

/** The ways of stopping that cut a reply short. */
const STATUS_OF_STOP: Partial<Record<StopReason, Status>> = {
  max_tokens: 'max_tokens',
  refusal: 'refusal',
  other: 'stopped',
}

/** A reply cut off at this many tokens or fewer is a classifier's label, and was meant to be cut short. */
const MOST_LABEL_TOKENS = 16

export const cutShort = ({ stop = 'end' }: Ended): Status | undefined => STATUS_OF_STOP[stop]

/**
 * Works out a turn's status and output. `returned` is the text that the user's own agent returned, if any. `main` is
 * `replies` without side calls, such as a classifier's.
 */
export function endingOf(replies: Ended[], returned?: string, main = replies): Ending {
  const last = main.at(-1)
  const lastText = replyText(last?.blocks ?? [])
  const output = returned ?? lastText
  const sources = returned === undefined ? main.slice(-1) : sourcesOf(output, replies, main)
  const status = sources.map(cutShort).find(Boolean)
  if (status) return { status, output }

  const calls = clientCalls(last?.blocks ?? [])
  // "Let me check" before a call is not an answer. Text that the agent's code added may be, such as the call's input.
  const ownWords = main.reduce((rest, { blocks }) => rest.replace(replyText(blocks).trim(), ''), output)
  const isAnswer = output.trim() && (ownWords.trim() || calls.every(endsRun))
  if (isAnswer) return { status: 'completed', output }
  if (calls.length) return { status: 'incomplete', output }
  // An empty last reply is fine if the model called tools earlier.
  const hasActed = main.slice(0, -1).some(({ stop }) => stop === 'tool_use' || stop === 'pause')
  return { status: hasActed && !lastText.trim() ? 'completed' : 'empty', output }
}

/** The replies that an agent's own answer was made from: those that it quotes, or else the last. */
function sourcesOf(output: string, replies: Ended[], main: Ended[]): Ended[] {
  const isLabel = ({ stop, usage }: Ended): boolean =>
    stop === 'max_tokens' && (usage?.outputTokens ?? Infinity) <= MOST_LABEL_TOKENS
  const quoted = replies.filter((reply) => {
    const text = replyText(reply.blocks)
    return text !== '' && (isLabel(reply) ? output === text : output.includes(text))
  })
  const isWhollyQuoted = quoted.some(({ blocks }) => replyText(blocks) === output)
  return isWhollyQuoted ? quoted : [...quoted, ...main.slice(-1).filter((reply) => !isLabel(reply))]
}
