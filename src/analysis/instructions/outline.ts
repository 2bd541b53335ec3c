import { wordingOrUsual } from '../wording/languages.ts'
import { type Author, blocksOf } from './blocks.ts'
import { has, lexemesOf } from './lexemes.ts'
import { frameOf, type LeadIn, OPEN, type OwnSentence, QUOTED, readLine } from './sentences.ts'

const HEADING_LINE = /^(?:(#{1,6}) (.+)|\*\*([^*.!]{1,60}?):?\*\*:?|<([\w-]{1,40})>)$/
const CLOSING_TAG = /^<\/[\w-]{1,40}>$/
const ITEM_OPENER = /^(?:[-*•+]|\d{1,2}[.)]) +/
const NARROWNESS = ['general', 'topic', 'other', 'condition', 'quoted']

/** The sentences of a prompt or a request, without those of its examples, transcripts and documents. */
export function ownSentences(text: string, author: Author): OwnSentence[] {
  const wording = wordingOrUsual(text)
  const blocks = blocksOf(text, author, wording)
  const sentences: OwnSentence[] = []
  // The open headings, by level. A heading applies until the next of its level, and `lead` to the end of its block.
  const headings: LeadIn[] = []
  let lead = OPEN
  let isInDocument = false

  for (const [index, lines] of blocks.entries()) {
    if (isInDocument && index < blocks.length - 1 && !HEADING_LINE.test(lines[0] ?? '')) continue
    isInDocument = false
    let endsInLead = false
    for (const line of lines) {
      const heading = HEADING_LINE.exec(line)
      endsInLead = false
      if (CLOSING_TAG.test(line)) headings.length = 0
      else if (heading) {
        const level = heading[1]?.length ?? 7
        const title = lexemesOf((heading[2] ?? heading[3] ?? heading[4] ?? '').replaceAll('_', ' '), wording)
        headings.length = level
        // A top-level heading in the first block is the prompt's title, and narrows nothing.
        headings[level] = index === 0 && level === 1 && !has(title, 'example') ? OPEN : frameOf(title)
        lead = OPEN
      } else {
        const frame = [lead, ...headings.filter(Boolean).reverse()].reduce(narrower)
        if (frame.setting === 'quoted') continue
        const body = line.replace(ITEM_OPENER, '')
        const read = readLine(body, wording, frame.setting, body === line ? [] : frame.prefix, author)
        sentences.push(...read.sentences)
        if (read.opens) [lead, endsInLead] = [read.opens, /[:：]\**$/.test(line)]
      }
    }
    // A lead-in on a line of its own reaches over the blank line.
    if (endsInLead) continue
    isInDocument = lead === QUOTED && author === 'user'
    // An example or a topic may go on past a blank line, so what follows is treated as under a topic.
    const mayGoOn = lead.setting === 'topic' || (lead === QUOTED && author === 'prompt')
    lead = mayGoOn ? { setting: 'topic', prefix: [] } : OPEN
  }
  return sentences
}

function narrower(inner: LeadIn, outer: LeadIn): LeadIn {
  const frame = NARROWNESS.indexOf(outer.setting) > NARROWNESS.indexOf(inner.setting) ? outer : inner
  return { setting: frame.setting, prefix: inner.prefix.length ? inner.prefix : outer.prefix }
}
