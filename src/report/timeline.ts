import { describeAgent } from '../analysis/conversations/describe.ts'
import { type Passage, passagesOf, sourcesOf } from '../analysis/passages.ts'
import type { Finding } from '../analysis/types.ts'
import { hasSeveralAgents } from '../trace/agents/links.ts'
import type { Run } from '../trace/view.ts'
import { groupBy } from '../util/group-by.ts'
import { printable } from '../util/text.ts'
import { formatMs } from './units.ts'

/** A quote of a finding, as a range of an entry's text. */
export interface Highlight {
  start: number
  end: number
  /** An index into the findings that the timeline was made with. */
  finding: number
  note?: string
}

/** Something that was said in a run. Its text is printable. */
export interface TimelineEntry {
  kind: Passage['kind'] | 'error'
  step: number
  text: string
  /** Further facts about a call, such as its duration. */
  aside?: string
  marks: Highlight[]
}

/** For each step, who took it. Empty if the run has one agent. */
export const agentsOf = ({ steps }: Run): string[] =>
  hasSeveralAgents(steps) ? steps.map(describeAgent) : []

export const shown = (text: string): string => printable(text).replaceAll('\t', '    ')

const withoutBlankEdges = (text: string): string => text.replace(/^\s*\n/, '').trimEnd()

/** A run in order, with the evidence of `findings` marked in its text. */
export function timelineOf(run: Run, findings: Finding[]): TimelineEntry[] {
  const passages = passagesOf(run)
  const entries = new Map(passages.map((passage) => [passage, entryOf(passage)]))
  const bySteps = groupBy(passages, ({ step }) => String(step))
  for (const [finding, { evidence }] of findings.entries()) {
    for (const item of evidence) {
      const quote = shown(withoutBlankEdges(item.quote))
      for (const source of sourcesOf(item, bySteps.get(String(item.step)) ?? [])) {
        const { text, marks } = entries.get(source) as TimelineEntry
        const start = indexOfQuote(text, quote)
        const isNew = !marks.some((mark) => mark.finding === finding && mark.start === start)
        if (start >= 0 && isNew) marks.push({ start, end: start + quote.length, finding, note: item.note })
      }
    }
  }
  return [...entries.values()]
}

function entryOf({ kind, step, text, call }: Passage): TimelineEntry {
  const isModelText = kind === 'reply' || kind === 'thinking'
  const entry: TimelineEntry = {
    kind,
    step,
    text: shown(isModelText ? withoutBlankEdges(text) : text),
    marks: [],
  }
  if (!call) return entry
  if (kind === 'call') return { ...entry, aside: call.output === undefined ? 'no result' : undefined }
  const facts = [call.failure?.replace('_', ' '), call.cached && 'cached', call.ms && formatMs(call.ms)]
  return {
    ...entry,
    kind: call.isError ? 'error' : kind,
    aside: facts.filter(Boolean).join(', ') || undefined,
  }
}

/** Prefers a match of whole words, so that "12" is not marked within "2012". */
function indexOfQuote(text: string, quote: string): number {
  const first = text.indexOf(quote)
  for (let index = first; index >= 0; index = text.indexOf(quote, index + 1))
    if (!/\w/.test(text.charAt(index - 1) + text.charAt(index + quote.length))) return index
  return first
}
