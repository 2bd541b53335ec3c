// Reads the lists and objects that a table holds as text.
import { checkMessage, type History, partsOf } from '../agent/input.ts'
import { fieldOf } from '../agent/prompt.ts'
import { readMessage } from '../import/messages.ts'
import type { EventBody } from '../trace/events.ts'
import { historyOf } from '../trace/history.ts'
import { TracegateError } from '../util/errors.ts'
import { asObject, isObject, type Json, tryParseJson } from '../util/json.ts'
import { unfenced } from '../util/markdown.ts'
import { looseKey } from '../util/text.ts'

const LIKE_MESSAGES = /^\s*(?:(?:```|~~~)\w*\s*)?[[{][\s\S]*?\brole\W{0,2}\s*:/i
const STARTS_AS_MESSAGES =
  /^\s*(?:(?:```|~~~)\w*\s*)?\[\s*(?:\{\s*["']?(?:role|content)\W{0,2}\s*:|\w+Message\()/i
const HAS_CHAT_ROLE = /\brole\W{1,9}(?:user|assistant|system|human)\b|^\[\w+Message\(/i
const PYTHON_TOKEN = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|None|True|False|\}\s+(?=\{)/g
const PYTHON_ESCAPE = /\\(?:x(\w{2})|U(\w{8})|.)|"/g

function asJsonToken(token: string): string {
  // NumPy prints no commas between the items of a list.
  if (token.startsWith('}')) return '},'
  if (/^\w/.test(token)) return token === 'None' ? 'null' : token.toLowerCase()
  const text = token.slice(1, -1).replace(PYTHON_ESCAPE, (mark, short, long) => {
    const code = Number.parseInt(short ?? long, 16)
    if (code <= 0x10ffff) return JSON.stringify(String.fromCodePoint(code)).slice(1, -1)
    return mark === '"' ? '\\"' : mark === "\\'" ? "'" : mark
  })
  return `"${text}"`
}

/** JSON, or a value as Python prints it and pandas saves it. It may be in a code fence. */
export function parseCell(cell: string): Json | undefined {
  const code = unfenced(cell)
  return (
    tryParseJson(code) ??
    (/^\s*[[{]/.test(code) ? tryParseJson(code.replace(PYTHON_TOKEN, asJsonToken)) : undefined)
  )
}

/** Reads a cell as messages. Malformed messages are returned as they are, for the option check to refuse. */
export function readHistory(cell: unknown): unknown {
  if (typeof cell === 'string') {
    if (!LIKE_MESSAGES.test(cell)) return undefined
    const value = parseCell(cell)
    return value === undefined ? cell : readHistory(value)
  }
  const messages = [cell].flat() as Json[]
  return messages.some((message) => fieldOf(asObject(message), 'role') !== undefined)
    ? inOwnShape(messages.map(tidied))
    : undefined
}

/** Normalizes the case and spacing of a message's keys and role, which people and spreadsheets vary. */
function tidied(message: Json): Json {
  if (!isObject(message)) return message
  const own = (key: string): string =>
    ['role', 'content', 'toolCalls'].find((name) => name.toLowerCase() === key.trim().toLowerCase()) ?? key
  const fields = Object.fromEntries(Object.entries(message).map(([key, value]) => [own(key), value]))
  return typeof fields.role === 'string' ? { ...fields, role: looseKey(fields.role) } : fields
}

/** Converts messages from an SDK's format, where a call and its result are separate messages. */
function inOwnShape(messages: Json[]): unknown[] {
  const read: unknown[] = []
  const events: EventBody[] = []
  const flush = (): number =>
    read.push(...historyOf(events.splice(0)).map(({ text, ...rest }) => ({ ...rest, content: text })))
  for (const message of messages) {
    const { role, content, ...others } = asObject(message)
    const parts = partsOf(content)
    const isPlain = /^(?:user|assistant)$/.test(String(role)) && (typeof content === 'string' || parts)
    const isOwn = isPlain && !Object.keys(others).length && (role === 'user' || !events.length)
    const own = isOwn ? [] : readMessage(message).flatMap((said) => said.events)
    const isKept =
      'toolCalls' in others || parts?.some(isObject) || own.some(({ name }) => /prompt|unread/.test(name))
    if (own.length && !isKept) events.push(...own)
    else {
      flush()
      read.push(message)
    }
  }
  flush()
  return read
}

/** Splits an `input` cell that holds messages into the user's last one and a history. */
export function splitMessages(
  cell: unknown,
  earlier: unknown,
  where: string,
): { input?: unknown; history?: History } {
  if (typeof cell !== 'string' || !HAS_CHAT_ROLE.test(cell)) return {}
  const value = parseCell(cell)
  const isChat =
    Array.isArray(value) &&
    value.every(isObject) &&
    value.some((item) => fieldOf(item, 'role') && fieldOf(item, 'content'))
  if (!isChat && (value !== undefined || !STARTS_AS_MESSAGES.test(cell))) return {}

  const fault = (text: string): TracegateError =>
    new TracegateError('input', `${where}: "input" looks like a list of messages, ${text}`)
  if (!isChat) throw fault('but cannot be read. Write it as JSON: [{ "role": "user", "content": "…" }].')
  const history = readHistory(value) as History[number][]
  for (const [index, message] of history.entries())
    checkMessage(`${where}, message ${index + 1} of "input"`, message)
  const last = history.pop()
  if (last?.role !== 'user')
    throw fault('so it must end with the user\'s message. The right answer goes in "expected".')
  if (earlier) throw fault('and the row has a "history" too. Put the earlier messages in one of them.')
  return { input: last.content, ...(history.length > 0 && { history }) }
}
