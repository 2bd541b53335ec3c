// Some models, such as Amazon's Nova, write their thinking into the reply, between tags.
import { textOf, toJson, tryParseJson } from '../util/json.ts'
import type { TraceEvent } from './events.ts'

const THINKING = 'think|thinking|thought'
/** The tags that scorers skip. `reasoning` and `scratchpad` otherwise stay in the reply, since prompts ask for them. */
const WORKING = `${THINKING}|reasoning|scratchpad`

/** Matches code before tags, so that a tag inside code is skipped. */
const codeOrTag = (names: string): RegExp =>
  new RegExp(
    `^ *(\`\`\`|~~~)[^]*?^ *\\1|\`[^\`\\n]+\`|<(/?)(${names})(?: [^<>\\n]{0,80})?>|\\[(/?)(think)\\](?!\\()`,
    'gim',
  )

/** Whether the text from `start` to `end` stands as a word in a sentence, as in "the closing </think> tag". */
const isMention = (text: string, start: number, end: number): boolean =>
  /[\p{L},:] ["'“(*]*$/u.test(text.slice(Math.max(0, start - 8), start)) &&
  /^["'”)*]*(?: \p{Ll}|[,.;:!?](?:\s|$)|$)/u.test(text.slice(end, end + 8))

interface Split {
  thinking: string[]
  text: string
}

/** Splits a reply into thinking and text. A block with `known` content counts as thinking even inside JSON. */
export function splitThinking(reply: string, known: string[] = [], names: string = THINKING): Split {
  const [thinking, said]: [string[], string[]] = [[], []]
  const marks = codeOrTag(names)
  const unclosed = new Set<string>()
  const thoughts = new Set(known.map(squeezed))
  let isJson: boolean | undefined
  let from = 0
  let hasOpened = false
  for (let mark = marks.exec(reply); mark; mark = marks.exec(reply)) {
    const [slash, name] = [mark[2] ?? mark[4], (mark[3] ?? mark[5])?.toLowerCase()]
    if (!name) continue
    const start = marks.lastIndex
    isJson ??= tryParseJson(reply) !== undefined
    if (slash) {
      // Some chat templates open the tag themselves, so the reply only closes it.
      if (hasOpened || from || isJson || isMention(reply, mark.index, start)) continue
      thinking.push(reply.slice(0, mark.index))
      from = start
      continue
    }
    hasOpened = true
    const closing = new RegExp(`[<[]/${name}[>\\]]`, 'gi')
    closing.lastIndex = start
    const end = unclosed.has(name) ? undefined : closing.exec(reply)?.index
    if (end === undefined) unclosed.add(name)
    const inner = reply.slice(start, end)
    const after = end === undefined ? reply.length : closing.lastIndex
    // A block that never closes was cut off, if it opens a line or follows another tag.
    const isQuoted =
      end === undefined
        ? !/(?:^|[\n>])\s*$/.test(reply.slice(Math.max(0, mark.index - 8), mark.index))
        : /^(?:\.{3}|…)$/.test(inner) || (isMention(reply, mark.index, start) && isMention(reply, end, after))
    if (end !== undefined) marks.lastIndex = after
    if ((isJson || isQuoted) && (end === undefined || !thoughts.has(squeezed(inner)))) continue
    thinking.push(inner)
    const before = reply.slice(from, mark.index)
    if (before.trim()) said.push(before)
    from = marks.lastIndex = after
  }
  if (!thinking.length) return { thinking, text: reply }
  return { thinking: thinking.map((text) => text.trim()), text: (said.join('') + reply.slice(from)).trim() }
}

/** The output to score, without its thinking. If `expected` contains a thinking tag, the whole output is scored. */
export function answerIn(run: { output: string; thinking?: { text: string }[] }, expected: unknown): string {
  if (new RegExp(`[<[]/?(?:${WORKING})[>\\]]`, 'i').test(textOf(toJson(expected ?? '')))) return run.output
  const known = run.thinking?.map(({ text }) => text)
  return splitThinking(run.output, known, WORKING).text
}

/** Removes thinking only at the start of a reply, because a rewritten prompt or a verdict may quote such tags later. */
export const withoutLeadingThinking = (reply: string): string =>
  reply.replace(/^(?:\s*<(think|thinking|thought)>[\s\S]*?(?:<\/\1>\s*|$))+/i, '')

/**
 * Returns the events with tagged thinking moved from replies into `thinking` events. Stored events keep the tags,
 * because replies are sent back to the model. An agent's return value keeps them too, because its user sees them.
 */
export function withThinkingApart(events: TraceEvent[]): TraceEvent[] {
  let [hasActed, onlyThought] = [false, false]
  return events.flatMap((event): TraceEvent | TraceEvent[] => {
    if (event.name === 'tool.call') hasActed = true
    if (event.name === 'text') {
      const { thinking, text } = splitThinking(event.data.text)
      onlyThought = thinking.length > 0 && !text
      if (!thinking.length) return event
      const part = (name: 'thinking' | 'text', text: string): TraceEvent[] =>
        text ? [{ ...event, name, data: { ...event.data, text } }] : []
      return [...thinking.flatMap((thought) => part('thinking', thought)), ...part('text', text)]
    }
    if (event.name !== 'trace.end') return event
    const { status, output } = event.data
    const saysNothing = output === undefined ? onlyThought : output && !splitThinking(output).text
    const isEmpty = status === 'completed' && saysNothing && !hasActed
    return isEmpty ? { ...event, data: { ...event.data, status: 'empty' } } : event
  })
}

/** Removes whitespace and escapes, so that a text equals its JSON-escaped form. */
const squeezed = (text: string): string => text.replace(/\\+[nrt]?|\s/g, '')
