import type { Run, Step, ToolCall } from '../../trace/view.ts'
import { canonicalJson, isObject, type Json, textOf, tryParseJson } from '../../util/json.ts'
import { once, oncePerText } from './once.ts'
import { nameWords } from './words.ts'

const HEAD_LENGTH = 400
const MAX_PARSED_LENGTH = 100_000

const READ_VERBS = new Set(
  'get list read search find fetch lookup look query check view show describe retrieve browse load inspect count calculate compute convert grep glob ls cat stat extract can is has validate verify analyze think'.split(
    ' ',
  ),
)
const WRITE_VERBS = new Set(
  'add append apply approve archive assign book buy cancel change charge close commit create delete deploy disable edit enable exchange grant insert install issue make merge modify move notify patch pay place post publish purchase push put refund register remove rename replace reschedule reserve reset restart restore resume return revoke save schedule send set start stop submit subscribe suspend toggle transfer unsubscribe update upgrade upload write'.split(
    ' ',
  ),
)

const TRANSIENT =
  /timed?[ _-]?out|temporar|transient|unavailable|rate[ _-]?limit|too many requests|try again|retry|overload|\bbusy\b|connection|network|internal[ _]?(?:server )?error|bad gateway|\b(?:408|429|50[0234]|529)\b|ECONN|EAI_AGAIN|超时|稍后|重试|繁忙|暂时/i
const PENDING =
  /\b(?:pending|running|queued|processing|in[ _-]progress|waiting|not (?:yet )?ready|starting|building)\b|"(?:done|ready|finished|complete)": ?false|处理中|进行中|排队|等待/i
const EMPTY =
  /^(?:\[ ?\]|\{ ?\}|null|none|\(?no (?:\w+ ){0,2}(?:results?|match(?:es)?|records?|rows|data|found)\b.{0,80}|0 (?:results|matches|rows)\b.{0,40}|(?:未找到|没有找到|无结果).{0,40})$/i

/** Equal for calls of one tool with the same input. */
export const callKey = once(
  (call: ToolCall): string =>
    `${call.name} ${hasSortedKeys(call.input) ? inputText(call) : canonicalJson(call.input)}`,
)

// Most input is in canonical order as it stands, and sorting it costs far more than looking.
function hasSortedKeys(input: Json): boolean {
  const isPlain = (value: Json | undefined): boolean => typeof value !== 'object'
  return (
    isObject(input) &&
    Object.keys(input).every((key, index, keys) => isPlain(input[key]) && (keys[index - 1] ?? '') <= key)
  )
}

export const inputText = once(({ input }: ToolCall): string => textOf(input))

/** The verb in a tool's name, which is all that a trace says about what the tool does. */
export const verbOf = oncePerText((toolName): string | undefined => {
  const words = nameWords(toolName)
  // In `issue_list` and `post_search` the first word is a noun.
  const last = words.at(-1) ?? ''
  if (
    words.length === 2 &&
    /^(?:get|list|search|lookup)$/.test(last) &&
    /^(?:issue|post|book)$/.test(words[0] ?? '')
  )
    return last
  if (
    /^(?:status|info|details|policy|history)$/.test(last) &&
    !/^(?:set|update|change|edit|modify|add|delete)$/.test(words[0] ?? '')
  )
    return 'get'
  return words.find((word) => READ_VERBS.has(word) || WRITE_VERBS.has(word))
})

type Effect = 'read' | 'write' | 'unknown'

export function effectOfTool(name: string): Effect {
  const verb = verbOf(name)
  return verb ? (READ_VERBS.has(verb) ? 'read' : 'write') : 'unknown'
}

export const effectOf = ({ name }: ToolCall): Effect => effectOfTool(name)

export const succeeded = (call: ToolCall): boolean => call.output !== undefined && !call.isError

/** Whether the world may be different after the call. */
export const mayHaveChanged = (call: ToolCall): boolean => succeeded(call) && effectOf(call) !== 'read'

/** An error that may pass by itself, so that trying again is sensible. */
export function isTransient({ isError, failure, outputText }: ToolCall): boolean {
  if (!isError || (failure && failure !== 'threw')) return failure === 'timeout'
  return TRANSIENT.test(outputText.slice(0, HEAD_LENGTH))
}

export const isNotFound = ({ outputText }: ToolCall): boolean =>
  /not.found|no such|not exist|ENOENT|不存在/i.test(outputText.slice(0, HEAD_LENGTH))

export const isPending = ({ outputText }: ToolCall): boolean =>
  outputText.length < HEAD_LENGTH && PENDING.test(outputText)

/** A result that says that nothing was found. */
export function isEmpty(call: ToolCall): boolean {
  if (!succeeded(call) || call.outputText.length > HEAD_LENGTH) return false
  const text = call.outputText.trim()
  if (!text || (!text.startsWith('{"') && EMPTY.test(text))) return true
  const output = text.includes('[]') ? outputOf(call) : undefined
  if (!isObject(output)) return false
  const isNothing = ([key, value]: [string, Json | undefined]): boolean =>
    !value || (Array.isArray(value) && !value.length) || /^(?:query|ok|success|status|page)$/.test(key)
  return Object.entries(output).every(isNothing)
}

/** The result as data, even if the tool sent it as JSON text. */
export const outputOf = once(({ output }: ToolCall): Json | undefined =>
  typeof output === 'string' && output.length < MAX_PARSED_LENGTH && /^\s{0,9}[[{]/.test(output)
    ? (tryParseJson(output) ?? output)
    : output,
)

export interface Leaf {
  key: string
  value: string | number | boolean
}

/** Every plain value in some data, with the nearest key above it. */
export function leavesOf(value: Json | undefined, key = '', leaves: Leaf[] = []): Leaf[] {
  if (Array.isArray(value)) for (const item of value) leavesOf(item, key, leaves)
  else if (isObject(value)) for (const name in value) leavesOf(value[name], name, leaves)
  else if (value !== null && value !== undefined) leaves.push({ key, value })
  return leaves
}

/** A reply to the user, with the calls that the agent made since the user last spoke. */
export interface Turn {
  reply: Step
  calls: ToolCall[]
}

export const turnsOf = once(({ steps }: Run): Turn[] => {
  const turns: Turn[] = []
  let calls: ToolCall[] = []
  for (const step of steps) {
    if (step.userMessages.length) calls = []
    for (const call of step.toolCalls) calls.push(call)
    if (step.toolCalls.some((call) => !call.server)) continue
    turns.push({ reply: step, calls })
    calls = []
  }
  return turns
})

/** The turn with which the agent itself ended the run, if it did. */
export function finalTurn(run: Run): Turn | undefined {
  const turn = turnsOf(run).at(-1)
  const isLast = turn?.reply === run.steps.at(-1) && (run.userMessages.at(-1)?.step ?? 0) <= run.steps.length
  return isLast && run.status === 'completed' ? turn : undefined
}

/** The calls of a turn that failed, and that no later call of the same tool made good. */
export function unrecovered({ calls }: Turn): ToolCall[] {
  const lastSuccess = new Map(calls.filter(succeeded).map(({ name, step }) => [name, step]))
  return calls.filter(({ isError, name, step }) => isError && (lastSuccess.get(name) ?? 0) <= step)
}
