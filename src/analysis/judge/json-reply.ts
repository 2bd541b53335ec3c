import { jsonrepair } from 'jsonrepair'
import { isObject, type Json, type JsonObject, tryParseJson } from '../../util/json.ts'
import { unreadable } from './verdicts.ts'

const MAX_CANDIDATES = 20

/** Reads the JSON object in a model's reply, even if it is fenced, wrapped or slightly broken. */
export function readJsonReply<Value>(reply: string, read: (value: JsonObject) => Value): Value {
  const whole = tryParseJson(reply)
  const values = whole === undefined ? candidatesIn(withoutDrafts(reply)).map(parseLoosely) : [whole]
  let firstError: unknown
  // If the reply has several objects, the last is most likely the final answer.
  for (const value of values.reverse().flatMap(withWrapped)) {
    try {
      return read(value)
    } catch (error) {
      firstError ??= error
    }
  }
  throw firstError ?? unreadable('it holds no JSON object')
}

function withoutDrafts(reply: string): string {
  // Skip a closing tag with a `"` later on its line. That tag is quoted from the trace, inside a JSON string.
  const closings = [...reply.matchAll(/<\/think(?:ing)?>(?=[^\n"]{0,400}(?:[\n{]|$))/g)]
  const last = closings.at(-1)
  const rest = last ? reply.slice(last.index + last[0].length) : reply
  return /^<think(?:ing)?>/.test(rest.trimStart()) ? '' : rest
}

/** The outermost `{…}` spans of a text. One that never closes was cut off, and is left out. */
function candidatesIn(text: string): string[] {
  const candidates: string[] = []
  let [depth, start, inString] = [0, 0, false]
  for (let index = 0; index < text.length; index++) {
    const character = text[index]
    if (inString) {
      if (character === '\\') index++
      else if (character === '"') inString = false
    } else if (character === '"') inString = depth > 0
    else if (character === '{' && depth++ === 0) start = index
    else if (character === '}' && depth > 0 && --depth === 0) candidates.push(text.slice(start, index + 1))
  }
  // A stray quotation mark or a missing last brace throws the count off.
  const tail = text.slice(start).replace(/[\s`~]{1,30}$/, '')
  if (depth > 0 && tail.endsWith('}')) candidates.push(tail)
  return candidates.slice(-MAX_CANDIDATES)
}

function parseLoosely(text: string): Json | undefined {
  try {
    return tryParseJson(text) ?? tryParseJson(jsonrepair(text))
  } catch {
    return undefined
  }
}

/** The object itself, then the one inside a wrapper such as `{ "verdict": … }` or `[ … ]`. */
function withWrapped(value: Json | undefined): JsonObject[] {
  const children = typeof value === 'object' && value ? Object.values(value) : []
  return [value, children.length === 1 ? children[0] : undefined].filter(isObject)
}
