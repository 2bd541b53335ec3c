import { readJsonReply } from '../analysis/judge/json-reply.ts'
import type { Completion } from '../providers/complete.ts'
import { splitThinkTags } from '../providers/openai/chat.ts'
import { TracegateError } from '../util/errors.ts'
import { asObject, asObjects, asString, type JsonObject } from '../util/json.ts'
import { fencesIn } from '../util/markdown.ts'
import type { Change, Proposal } from './types.ts'

const PROMPT_FIELDS = [
  'prompt',
  'improved_prompt',
  'improvedPrompt',
  'new_prompt',
  'system_prompt',
  'rewritten_prompt',
]
const PROMPT_TAG = /<((?:improved_|new_|system_|rewritten_)?prompt)>/
const LEAD_IN =
  /^(?:sure|certainly|okay|here(?: is|'s)|(?:the )?(?:new|improved|revised|rewritten))\b[^\n]{0,120}:\n+/i

const unreadable = (reason: string): TracegateError =>
  new TracegateError('unreadable-reply', `The rewriter's reply cannot be used: ${reason}.`)

/** Reads a rewrite from a JSON, tagged, fenced or plain reply. Throws if the reply is truncated. */
export function readRewrite({ text, truncated, stopDetail }: Completion): Proposal {
  if (truncated && stopDetail) throw unreadable(`the provider stopped it (${stopDetail})`)
  if (truncated) throw unreadable('it was truncated. Write a shorter prompt')
  const reply = splitThinkTags(text).text.trim()
  const isJson =
    new RegExp(`["'{,\\s](?:${PROMPT_FIELDS.join('|')})["']\\s*:`).test(reply) || /^\{(?!\{)/.test(reply)
  const tag = reply.startsWith('{') ? undefined : PROMPT_TAG.exec(reply)?.[1]
  const proposal = tag ? fromTags(reply, tag) : isJson ? fromJson(reply) : fromText(reply)
  if (!proposal.prompt.trim()) throw unreadable('it holds no prompt')
  return { ...proposal, prompt: proposal.prompt.trim() }
}

function fromJson(reply: string): Proposal {
  const read = (value: JsonObject): Proposal => {
    const prompt = PROMPT_FIELDS.map((field) => asString(value[field])).find(Boolean)
    if (!prompt) throw new Error()
    const changes = (Array.isArray(value.changes) ? value.changes : []).map((item) => {
      const { change, description, reason } = asObject(typeof item === 'string' ? { change: item } : item)
      return { change: asString(change ?? description), reason: asString(reason) }
    })
    const toolSuggestions = asObjects(value.toolSuggestions ?? value.tool_suggestions).map(
      ({ tool, description, suggestion }) => ({
        tool: asString(tool),
        description: asString(description ?? suggestion),
      }),
    )
    return { prompt, changes, toolSuggestions }
  }
  try {
    return readJsonReply(reply, read)
  } catch {
    throw unreadable('its JSON is truncated or has no "prompt"')
  }
}

/** Undefined if the tag does not both open and close. */
function between(text: string, tag: string): string | undefined {
  const [start, end] = [text.indexOf(`<${tag}>`), text.lastIndexOf(`</${tag}>`)]
  return start < 0 || end < start ? undefined : text.slice(start + tag.length + 2, end)
}

function listIn(text: string, tag: string, separator: string): [string, string][] {
  const lines = between(text, tag)?.split('\n') ?? []
  return lines.flatMap((line) => {
    const [first = '', ...rest] = line.replace(/^\s*(?:[-*]|\d+\.)\s*/, '').split(separator)
    return first.trim() ? [[first.trim(), rest.join(separator).trim()]] : []
  })
}

function fromTags(reply: string, tag: string): Proposal {
  const prompt = between(reply, tag)
  if (prompt === undefined) throw unreadable(`it was truncated before </${tag}>`)
  const rest = reply.replace(prompt, '')
  return {
    prompt,
    changes: listIn(rest, 'changes', '|').map(([change, reason]): Change => ({ change, reason })),
    toolSuggestions: listIn(rest, 'tool_descriptions', '|').flatMap(([tool, description]) =>
      description ? { tool, description } : [],
    ),
  }
}

function fromText(reply: string): Proposal {
  const fences = fencesIn(reply)
  const [first, last] = [fences[0], fences.at(-1)]
  // A code block inside the prompt closes the outer fence early, so the last fence then looks like an opening one.
  const isNested = first && fencesIn(first.code).some(({ isClosed }) => !isClosed)
  if (last && (isNested ? last.isClosed || last.language : !last.isClosed))
    throw unreadable('it was truncated inside a code fence')
  // A fence after more than a line is an example within the prompt, not a wrapper around it.
  const opening = reply.slice(0, first?.start).trim()
  const isWrapped =
    last && (!opening || (!opening.includes('\n') && /prompt|version|rewrite|here/i.test(opening)))
  // The prompt may hold fences of its own, so the wrapper runs from the first to the last.
  const prompt = isWrapped
    ? reply
        .slice(first?.start, isNested ? last.start : last.end)
        .split('\n')
        .slice(1, -1)
        .join('\n')
    : reply.replace(LEAD_IN, '')
  return { prompt, changes: [], toolSuggestions: [] }
}
