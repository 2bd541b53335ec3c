import { blankFences, fencesIn } from '../../../util/markdown.ts'
import { sentencesOf } from '../reading/words.ts'
import { wordingOrUsual } from '../wording/languages.ts'
import { anyOf, type Plain, plainOf, QUOTATION } from './plain.ts'
import { OTHER, setsTask, unknownIn, WORK } from './scope.ts'

export type Author = 'prompt' | 'user'

/**
 * How much a heading or lead-in limits the lines under it. `general` is no limit, `topic` and `case` limit them to a
 * subject or a condition, and `quoted` lines are not instructions at all.
 */
const SETTINGS = ['general', 'topic', 'case', 'quoted'] as const
type Setting = (typeof SETTINGS)[number]

/** A sentence that the author wrote, as opposed to one in an example or a pasted document. */
export interface OwnSentence extends Plain {
  /** Verbatim. */
  text: string
  setting: Setting
}

interface Frame {
  setting: Setting
  /** Words from the lead-in that go before each list item, such as "Never". */
  prefix?: string
}

const MAX_PROMPT_LENGTH = 100_000
/** How much is read at each end of a user's message, as instructions come before or after a pasted document. */
const EDGE_LENGTH = 1200
const MAX_SENTENCE_LENGTH = 500
const QUOTED_BLOCK =
  /("""|''')[\s\S]*?(?:\1|$(?![\s\S]))|^ {0,3}>.*|(?<=^|: )["“][^"“”\n]*\n[^"“”]*["”]|<((?:[a-z]+_)?(?:examples?|samples?|doc(?:ument)?s?|context|data|transcript|email|text))\b[^<>\n]{0,200}>[\s\S]*?(?:<\/\2>|$(?![\s\S]))/gim
const HEADING = /^(?:(#{1,6}) (.+)|\*\*([^*.!]{1,60}?):?\*\*:?|<(\/?[\w-]{1,40})>)$/
const ITEM = /^(?:[-*•+]|\d{1,2}[.)]) +/
const SPEAKER = /^(?:user|human|customer|client|caller|assistant|ai|bot|agent|q|a|input)$/
const SOURCE = anyOf('following below above attached this these my here')
const GENERAL =
  anyOf(`rules? instructions? guidelines? constraints? requirements? style tone voice format(?:ting)? language length general important
  critical notes? reminder behaviou?r persona role identity system prompt task reply`)

function frameOf(label: string, author: Author): Frame {
  const words = label.replace(/ ?:$/, '')
  const isKnown = !unknownIn(words.replace(/\b(?:word|term)\b/, '')).length
  if (/\bexample\b/.test(words) || SPEAKER.test(words)) return { setting: 'quoted' }
  if (/\bif\b|^for /.test(words) || OTHER.test(words)) return { setting: 'case' }
  if (isKnown && /\b(?:not|banned|must|word|term)\b/.test(words)) return { setting: 'general', prefix: label }
  if (GENERAL.test(words)) return { setting: 'general' }
  if (SOURCE.test(words) ? author === 'user' || WORK.test(words) : WORK.test(words) && !setsTask(words))
    return { setting: 'quoted' }
  return { setting: isKnown || setsTask(words) ? 'general' : 'topic' }
}

function edgesOf(text: string): string {
  if (text.length <= 2 * EDGE_LENGTH) return text
  const [head, tail] = [text.slice(0, EDGE_LENGTH), text.slice(-EDGE_LENGTH)]
  const start = Math.max(head.lastIndexOf('. ') + 1, head.lastIndexOf('\n'), 0)
  return `${head.slice(0, start)}\n…\n${tail.slice(tail.search(/(?<=\. |\n)|$/))}`
}

/** Splits a line at the sentence ends that lie outside its quotations. */
function sentencesIn(line: string): string[] {
  const masked = line.replace(QUOTATION, (quoted) => `"${'x'.repeat(quoted.length - 3)}${quoted.at(-2)}"`)
  let end = 0
  return sentencesOf(masked).map((sentence) => {
    const start = masked.indexOf(sentence, end)
    end = start + sentence.length
    return line.slice(start, end)
  })
}

/** The sentences of a prompt or a request, without those of its examples, transcripts and documents. */
export function ownSentences(text: string, author: Author): OwnSentence[] {
  const wording = wordingOrUsual(text)
  const cut = author === 'prompt' ? text.slice(0, MAX_PROMPT_LENGTH) : text
  const prose = blankFences(cut, fencesIn(cut), '\n')
  const own = /["“<>]|'''/.test(prose) ? prose.replace(QUOTED_BLOCK, '\n…\n') : prose
  const blocks = (author === 'user' ? edgesOf(own) : own)
    .split(/\n[ \t\r]*\n/)
    .filter((block) => block.trim())
  const frameFor = (label: string): Frame => frameOf(plainOf(label, wording).words, author)
  const sentences: OwnSentence[] = []
  // A heading applies until the next of its level, and a lead-in to the end of its block.
  const headings: Frame[] = []
  let lead: Frame = { setting: 'general' }

  for (const [index, block] of blocks.entries()) {
    for (const line of block.split('\n').map((written) => written.trim())) {
      const heading = HEADING.exec(line)
      if (heading) {
        const [, marks = '#######', title = heading[3] ?? heading[4] ?? ''] = heading
        headings.length = title.startsWith('/') ? 0 : marks.length
        // A prompt's own title narrows nothing.
        if (!title.startsWith('/') && (index || marks !== '#'))
          headings.push(frameFor(title.replaceAll('_', ' ')))
        lead = { setting: 'general' }
        continue
      }
      const frames = [lead, ...headings.filter(Boolean).reverse()]
      let setting = SETTINGS[Math.max(...frames.map((frame) => SETTINGS.indexOf(frame.setting)))] as Setting
      const prefix = ITEM.test(line) ? (frames.find((frame) => frame.prefix)?.prefix ?? '') : ''
      for (const sentence of setting === 'quoted' ? [] : sentencesIn(line.replace(ITEM, ''))) {
        const [, label = '', rest] =
          /^([^"“]{1,200}?[:：])\**(?: (.*)|$)/.exec(sentence.replace(/:\**$/, ': ')) ?? []
        const frame = rest === undefined || /^["“'‘]/.test(rest) ? undefined : frameFor(label)
        if (frame && (!rest || frame.setting === 'quoted')) lead = frame
        const said = lead === frame ? label.slice(0, -1) : sentence
        if (said.length > MAX_SENTENCE_LENGTH) continue
        const { words, quotes } = plainOf(said, wordingOrUsual(said, wording))
        sentences.push({ text: said, words: `${prefix} ${words}`.trim(), quotes, setting })
        if (lead.setting === 'quoted') break
        // "If asked for a summary, give one. Keep it short."
        if (author === 'prompt' && setting === 'general' && /\b(?:if|example)\b/.test(words))
          setting = 'topic'
      }
    }
    // A lead-in reaches over a blank line. A pasted document runs to the last block, and an example may go on.
    const isPasted = author === 'user' && lead.setting === 'quoted' && index < blocks.length - 2
    if (isPasted || /[:：]\**\s*$/.test(block)) continue
    const mayGoOn = lead.setting === 'topic' || (lead.setting === 'quoted' && author === 'prompt')
    lead = { setting: mayGoOn ? 'topic' : 'general' }
  }
  return sentences
}
