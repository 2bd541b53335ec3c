import type { ToolDefinition } from '../../../trace/events.ts'
import type { ToolCall } from '../../../trace/view.ts'
import { asObject, asString, isObject } from '../../../util/json.ts'
import { once, oncePerText } from '../../../util/once.ts'
import { english } from '../wording/en/index.ts'
import type { Action } from '../wording/wording.ts'
import { outputOf, succeeded } from './calls.ts'
import { nameSentence, Sentence } from './sentence.ts'
import { commandOf, onlyLooks, writesFile } from './shell.ts'
import { nameWords } from './words.ts'

const MAX_RECEIPT_LENGTH = 200
const SQL = /^\s*(?:(select|with|show|explain)|insert|update|delete|drop|alter|create|truncate)\s/i
const RECEIPT_KEYS = new Set(['ok', 'success'])

export type Effect = 'read' | 'write' | 'unknown'

/** The verb in a tool's name. */
const verbIn = oncePerText((toolName): { word: string; action: Action } | undefined => {
  const words = nameWords(toolName)
  const name = nameSentence(toolName)
  const verbs = words.flatMap((word, index) => {
    const mark = name.at('verb', index)
    return mark ? { word, action: mark.meaning as Action } : []
  })
  const [first, last] = [verbs[0], verbs.at(-1)]
  const ending = nameSentence(words.at(-1) ?? '')
  // In `issue_list` and `order_status`, the first word is a noun.
  if (ending.has('lookupNoun') && !['change', 'create', 'delete'].includes(first?.action ?? ''))
    return { word: 'get', action: 'read' }
  return words.length === 2 && last?.action === 'read' && ending.has('lookupVerb') ? last : first
})

export const verbOf = (toolName: string): string | undefined => verbIn(toolName)?.word
export const actionOfTool = (toolName: string): Action | undefined => verbIn(toolName)?.action

function effectOfName(name: string): Effect {
  const action = actionOfTool(name)
  return !action || action === 'run' ? 'unknown' : action === 'read' ? 'read' : 'write'
}

export const effectOfTool = ({ name, effect }: Pick<ToolDefinition, 'name' | 'effect'>): Effect =>
  effect ?? effectOfName(name)

/** Whether a call read or wrote, by the best evidence available. The tool's name is the last resort. */
export const effectOf = once(
  (call: ToolCall): Effect =>
    call.effect === 'read'
      ? 'read'
      : (effectOfInput(call) ?? call.effect ?? (isReceipt(call) ? 'write' : effectOfName(call.name))),
)

/** The effect that the input shows, for a shell, an editor, a database or an HTTP client. */
function effectOfInput(call: ToolCall): Effect | undefined {
  const command = commandOf(call)
  if (command !== undefined) {
    if ('path' in asObject(call.input) && /^\w+$/.test(command)) return effectOfName(command)
    return onlyLooks(command) ? 'read' : writesFile(command) ? 'write' : 'unknown'
  }
  const { method, sql } = asObject(call.input)
  if (/^(?:put|patch|delete)$/i.test(asString(method))) return 'write'
  if (/^(?:get|head)$/i.test(asString(method))) return 'read'
  const texts = /sql|db|database/i.test(call.name) ? Object.values(asObject(call.input)) : [sql]
  const [isSql, looks] = texts.map((text) => SQL.exec(asString(text))).find(Boolean) ?? []

  return isSql ? (looks ? 'read' : 'write') : undefined
}

/** A result that holds no data, and says only that something was done. */
function isReceipt(call: ToolCall): boolean {
  if (call.outputText.length > MAX_RECEIPT_LENGTH || !succeeded(call)) return false
  const output = outputOf(call)
  if (isObject(output)) {
    const fields = Object.entries(output)
    return fields.length === 1 && fields.every(([key, value]) => value === true && RECEIPT_KEYS.has(key))
  }
  if (typeof output !== 'string') return false
  const opening = new Sentence(output.slice(0, 40), english)
  const verb = opening.at('done', opening.at('own', 0)?.to ?? 0)
  return (
    verb !== undefined && verb.meaning !== 'read' && (verb.from > 0 || effectOfName(call.name) !== 'read')
  )
}

/** Whether the call succeeded and may have written something. */
export const mayHaveChanged = (call: ToolCall): boolean => succeeded(call) && effectOf(call) !== 'read'
