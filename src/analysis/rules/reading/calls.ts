import type { Run, Step, ToolCall } from '../../../trace/view.ts'
import { canonicalJson, isObject, type Json, MAX_DEPTH, textOf, tryParseJson } from '../../../util/json.ts'
import { once } from '../../../util/once.ts'

const MAX_PARSED_LENGTH = 100_000

/** Equal for calls of one tool with the same input. */
export const callKey = once(({ name, input }: ToolCall): string => `${name} ${canonicalJson(input)}`)

export const inputText = once(({ input }: ToolCall): string => textOf(input))

export const hasTools = ({ tools, toolCalls }: Run): boolean => Boolean(tools?.length || toolCalls.length)

export const succeeded = (call: ToolCall): boolean => call.output !== undefined && !call.isError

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
export function leavesOf(value: Json | undefined, key = '', leaves: Leaf[] = [], depth = 0): Leaf[] {
  if (depth > MAX_DEPTH) return leaves
  if (Array.isArray(value)) for (const item of value) leavesOf(item, key, leaves, depth + 1)
  else if (isObject(value)) for (const name in value) leavesOf(value[name], name, leaves, depth + 1)
  else if (value !== null && value !== undefined) leaves.push({ key, value })
  return leaves
}

/** A reply to the user, with the calls that the agent made since the user last spoke. */
export interface ReplyWithCalls {
  reply: Step
  calls: ToolCall[]
}

export const repliesWithCalls = once(({ steps }: Run): ReplyWithCalls[] => {
  const turns: ReplyWithCalls[] = []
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

/** The last reply and its calls, if the run completed with that reply. */
export function finalReply(run: Run): ReplyWithCalls | undefined {
  const turn = repliesWithCalls(run).at(-1)
  const isLast = turn?.reply === run.steps.at(-1) && (run.userMessages.at(-1)?.step ?? 0) <= run.steps.length
  return isLast && run.status === 'completed' ? turn : undefined
}

/** The failed calls of a turn whose tool had no success in a later step. */
export function unrecovered({ calls }: ReplyWithCalls): ToolCall[] {
  const lastSuccess = new Map(calls.filter(succeeded).map(({ name, step }) => [name, step]))
  return calls.filter(({ isError, name, step }) => isError && (lastSuccess.get(name) ?? 0) <= step)
}

export const toolsByName = once(({ tools = [] }: Run) => new Map(tools.map((tool) => [tool.name, tool])))

export const definitionsText = once(({ tools }: Run): string => textOf(tools))
