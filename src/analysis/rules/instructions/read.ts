import { FORMS } from './form.ts'
import { anyOf } from './plain.ts'
import { replyCheck, type StepCheck } from './replies.ts'
import type { Requirement } from './requirement.ts'
import { type Scope, scopeOf, setsTask, unknownIn, WORK } from './scope.ts'
import { type Author, type OwnSentence, ownSentences } from './sentences.ts'
import { CALL_READERS } from './tool-use.ts'
import { WORDS } from './words.ts'

const MAX_INSTRUCTIONS = 200
const KINDS = [...FORMS, ...WORDS].map(([cues, pattern, read]) => ({
  cues,
  pattern: new RegExp(`(?<!\\S)(?:${pattern})(?![\\w-])`, 'g'),
  read,
}))
const OPENER =
  '(?:please |also )?(?:not|do not|must|always|if|use|say|write|reply|keep|be|make|give|put|wrap|start|end|first|just|then|[≥≤<]\\d+|(?:the|your|it) (?:\\S+ ){0,4}(?:must|appear))(?: |$)'
/** Splits a sentence where a new instruction starts. A comma needs an opening word after it, as it may be in a list. */
const CLAUSE_BREAK = new RegExp(` (?:[;—]|--?) | (?:, (?:and |but |so )?|and |but |so )(?=${OPENER})`)
const DELIVERS = anyOf(
  'send save post publish upload commit submit store forward file e-?mail message schedule',
)

/** One thing that a sentence asks for. */
export interface Instruction {
  sentence: string
  /** A later instruction on the same topic overrides this one. Undefined if none can. */
  topic?: string
  /** The sentence says "always", "from now on" or the like. */
  isStanding: boolean
  check: StepCheck
}

export interface InstructionSet {
  instructions: Instruction[]
  /** Every topic that the text gives an instruction on, whether or not it can be checked. */
  topics: Set<string>
}

interface Asked {
  requirement: Requirement
  scope: Scope
  isConditional: boolean
}

function askedIn(sentence: OwnSentence, previous: string, author: Author): Asked[] {
  const kinds = KINDS.filter(({ cues }) => cues.some((cue) => sentence.words.includes(cue)))
  if (!kinds.length) return []
  // In "You are a tutor who never…", the instruction starts after "who".
  const clauses = sentence.words.replace(/^you are .*? (?:that|who) /, '').split(CLAUSE_BREAK)
  return clauses.flatMap((whole, index) => {
    const earlier = clauses.slice(0, index).join(' ')
    const isConditional =
      /(?:^| )if |^(?:for|example) /.test(`${earlier} ${whole} `) ||
      (index === 0 && /^if /.test(clauses[1] ?? '') && clauses.length === 2)
    const clause = whole.replace(/^.*\bif .*?, /, '')
    // In "I wrote it, without commas", the second clause is a description and not an instruction.
    if (/^not (?!always|use|say)/.test(clause) && /^i /.test(earlier)) return []
    const lead = clause.includes('reply') ? '' : `${earlier} ${/\bit\b/.test(clause) ? previous : ''}`
    // A user who says "it is in French" asks for nothing.
    const describes = /\b(?:is|are)\b/.test(clause) && !/must|banned/.test(clause) && !setsTask(clause)
    if (author === 'user' && describes) return []
    return kinds.flatMap(({ pattern, read }) =>
      [...clause.matchAll(pattern)].flatMap((found) => {
        const [[match, ...groups], at] = [found, found.index]
        const [before, after] = [clause.slice(0, at), clause.slice(at + match.length + 1)]
        // In a task such as "Write about why cats do not swim in lowercase", only a nearby "not" counts.
        const denial = /(?:^| )(?:not|banned) (.*)$/.exec(before)?.[1]
        const isForbidden =
          /^(?:are |is )?banned/.test(after) ||
          (denial !== undefined && !(setsTask(before) && unknownIn(denial).length))
        const surroundings = { before, after, lead, isForbidden }
        const scope = scopeOf(surroundings)
        // In a prompt, only "Summarize the ticket in…" and the like say that the writing is the reply.
        const isOfReply = /^(?:\S+ )?write /.test(clause) || WORK.test(before.split(' must ')[0] ?? '')
        if (!scope || (author === 'prompt' && scope === 'work' && !isOfReply)) return []
        const requirements = read(groups, { ...surroundings, sentence })
        return requirements.map((requirement) => ({ requirement, scope, isConditional }))
      }),
    )
  })
}

export function readInstructions(text: string, author: Author): InstructionSet {
  const sentences = ownSentences(text, author)
  const all = sentences.flatMap((sentence, index) =>
    askedIn(sentence, sentences[index - 1]?.words ?? '', author).map((asked) => ({
      ...asked,
      sentence,
      next: sentences[index + 1]?.words ?? '',
      isCase: asked.isConditional || sentence.setting === 'case',
    })),
  )
  // "Reply in English. If they write in Spanish, use Spanish" has an exception.
  const excepted = new Set(all.flatMap(({ isCase, requirement }) => (isCase ? requirement.topic : [])))
  const mayDeliver = all.length > 0 && sentences.some(({ words }) => DELIVERS.test(words))
  const ofReplies = all.flatMap(({ requirement, scope, sentence, next, isCase }): Instruction[] => {
    if (!requirement.faultIn || isCase) return []
    const isStanding = sentence.words.includes('always')
    const isDoubtful =
      excepted.has(requirement.topic) ||
      /^(?:however|but|if) .*\bif\b/.test(next) ||
      (sentence.setting === 'topic' && !isStanding) ||
      // The length of one step of a task is not that of the reply.
      (requirement.topic === 'length' && /^(?:then|next) |, then /.test(`${next} ${sentence.words}`))
    const check = replyCheck(requirement, { author, scope, isStanding, isDoubtful, mayDeliver })
    return [{ sentence: sentence.text, topic: requirement.topic, isStanding, check }]
  })
  const ofCalls = sentences.flatMap((sentence): Instruction[] => {
    const firm = { ...sentence, words: sentence.words.replace(/ , (?:and |but )if .*/, '') }
    const checks =
      sentence.setting === 'case' || /\bif\b/.test(firm.words)
        ? []
        : CALL_READERS.flatMap((read) => read(firm) ?? [])
    return checks.map((check) => ({ sentence: sentence.text, isStanding: false, check }))
  })
  return {
    instructions: [...ofReplies.slice(0, MAX_INSTRUCTIONS), ...ofCalls.slice(0, MAX_INSTRUCTIONS)],
    topics: new Set(all.map(({ requirement }) => requirement.topic)),
  }
}
