// Some models, such as Amazon's Nova, write their thinking into the reply, between tags.
import type { TraceEvent } from './events.ts'

/** Code comes first, so that a tag within it is passed over. */
const CODE_OR_TAG = /^ *(```|~~~)[\s\S]*?(?:^ *\1|$(?![\s\S]))|`[^`\n]+`|<(\/?)(think(?:ing)?)>/gim
/** A block starts a line or a sentence, or follows another tag. Elsewhere a reply only mentions the tag. */
const BEFORE_BLOCK = /(?:^|[\n.!?>。！？])[ \t]*$/
const HAS_TAG = /<\/?think/i

interface Split {
  thinking: string[]
  text: string
}

/** `isKnown` accepts a block wherever it stands, such as within the JSON that an agent made of a reply. */
function splitThinking(reply: string, isKnown?: (inner: string) => boolean): Split {
  if (!HAS_TAG.test(reply)) return { thinking: [], text: reply }
  const [thinking, said]: [string[], string[]] = [[], []]
  const marks = new RegExp(CODE_OR_TAG)
  const unclosed = new Set<string>()
  let from = 0
  let hasOpened = false
  for (let mark = marks.exec(reply); mark; mark = marks.exec(reply)) {
    const [, , slash, tag] = mark
    if (!tag) continue
    if (slash) {
      // Some chat templates open `<think>` themselves, so the reply only closes it.
      if (hasOpened || from || tag !== 'think') continue
      thinking.push(reply.slice(0, mark.index))
      from = marks.lastIndex
      continue
    }
    hasOpened = true
    const closing = `</${tag}>`
    const end = unclosed.has(tag) ? -1 : reply.indexOf(closing, marks.lastIndex)
    if (end < 0) unclosed.add(tag)
    const inner = reply.slice(marks.lastIndex, end < 0 ? undefined : end)
    const before = reply.slice(from, mark.index)
    // A block that never closes was cut off, if it opens the reply.
    const isBlock =
      end < 0 ? !said.length && !before.trim() : BEFORE_BLOCK.test(before.slice(-80)) || isKnown?.(inner)
    if (!isBlock) continue
    thinking.push(inner)
    if (before.trim()) said.push(before)
    from = marks.lastIndex = end < 0 ? reply.length : end + closing.length
  }
  if (!thinking.length) return { thinking, text: reply }
  return { thinking: thinking.map((text) => text.trim()), text: (said.join('') + reply.slice(from)).trim() }
}

/** Only the blocks that open a reply. A rewritten prompt or a verdict may go on to quote such tags. */
export const withoutLeadingThinking = (reply: string): string =>
  reply.replace(/^(?:\s*<(think(?:ing)?)>[\s\S]*?(?:<\/\1>\s*|$))+/i, '')

/**
 * The events to read a run from, with tagged thinking out of its replies and its answer.
 * Stored events keep the tags, since the model and the user's agent are given them back.
 */
export function withThinkingApart(events: TraceEvent[]): TraceEvent[] {
  const thoughts = new Set<string>()
  const isKnown = (inner: string): boolean => thoughts.has(squeezed(inner))
  let [hasActed, onlyThought] = [false, false]
  return events.flatMap((event): TraceEvent | TraceEvent[] => {
    if (event.name === 'tool.call') hasActed = true
    if (event.name === 'thinking') thoughts.add(squeezed(event.data.text))
    if (event.name === 'text') {
      const { thinking, text } = splitThinking(event.data.text)
      onlyThought = thinking.length > 0 && !text
      if (!thinking.length) return event
      for (const thought of thinking) thoughts.add(squeezed(thought))
      const part = (name: 'thinking' | 'text', text: string): TraceEvent[] =>
        text ? [{ ...event, name, data: { ...event.data, text } }] : []
      return [...thinking.flatMap((thought) => part('thinking', thought)), ...part('text', text)]
    }
    if (event.name !== 'trace.end') return event
    const { status, output: whole } = event.data
    const output = whole && splitThinking(whole, isKnown).text
    const saysNothing = whole === undefined ? onlyThought : output !== whole && !output
    const isEmpty = status === 'completed' && saysNothing && !hasActed
    return { ...event, data: { ...event.data, output, status: isEmpty ? 'empty' : status } }
  })
}

/** The same for a text and for its form within a JSON string. */
const squeezed = (text: string): string => text.replace(/\\+[nrt]?|\s/g, '')
