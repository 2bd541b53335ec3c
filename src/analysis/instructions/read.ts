import type { Author } from './blocks.ts'
import { type Clause, clausesOf } from './clauses.ts'
import { mayInstruct } from './cues.ts'
import type { CallReader, RequirementReader, StepCheck } from './instruction.ts'
import { counts } from './kinds/counts.ts'
import { edges, repetition } from './kinds/edges.ts'
import { elements } from './kinds/elements.ts'
import { choice, json, parts, wrapping } from './kinds/form.ts'
import { language } from './kinds/language.ts'
import { letterCase } from './kinds/letter-case.ts'
import { consentFirst, forbiddenTool, oneCallAtATime, requiredTool } from './kinds/tool-use.ts'
import { words } from './kinds/words.ts'
import { has, is } from './lexemes.ts'
import { ownSentences } from './outline.ts'
import { replyCheck } from './replies.ts'
import { scopeOf } from './scope.ts'
import type { OwnSentence } from './sentences.ts'

const REQUIREMENT_READERS: RequirementReader[] = [
  language,
  counts,
  elements,
  letterCase,
  words,
  edges,
  repetition,
  json,
  wrapping,
  parts,
  choice,
]
const CALL_READERS: CallReader[] = [forbiddenTool, requiredTool, oneCallAtATime, consentFirst]
const MAX_INSTRUCTIONS = 200

/** One thing that a sentence asks for. */
export interface Instruction {
  sentence: string
  /** Undefined when no later instruction can take its place. */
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

const NO_INSTRUCTIONS: InstructionSet = { instructions: [], topics: new Set() }

export function readInstructions(text: string, author: Author): InstructionSet {
  if (!mayInstruct(text)) return NO_INSTRUCTIONS
  const sentences = ownSentences(text, author)
  const clauses = sentences.map((sentence, index) => clausesOf(sentence, sentences[index - 1]))
  const found = clauses.flatMap((own, index) =>
    own
      .filter((clause) => clause.mood !== 'none' || clause.isConditional)
      .flatMap((clause) =>
        REQUIREMENT_READERS.flatMap((read) => read(clause)).map((requirement) => ({
          clause,
          requirement,
          next: sentences[index + 1],
          following: own[own.indexOf(clause) + 1] ?? clauses[index + 1]?.[0],
        })),
      ),
  )
  const isCase = ({ isConditional, sentence }: Clause): boolean =>
    isConditional || sentence.setting === 'condition' || sentence.setting === 'other'
  // Topics with an exception somewhere, so that a breach is only doubtful:
  // "Reply in English. If they write in Spanish, use Spanish."
  const excepted = new Set(
    found
      .filter(({ clause, requirement }) => isCase(clause) && scopeOf(clause, requirement.span) !== 'other')
      .map(({ requirement }) => requirement.topic),
  )
  const mayDeliver = sentences.some(({ lexemes }) => has(lexemes, 'deliver'))

  const ofReplies = found.flatMap(({ clause, requirement, next, following }): Instruction[] => {
    const scope = requirement.isOfReply ? 'reply' : scopeOf(clause, requirement.span)
    if (
      !requirement.faultIn ||
      isCase(clause) ||
      scope === 'other' ||
      (author === 'user' && clause.mood !== 'order')
    )
      return []
    // In a prompt, only "Summarize the ticket in…" and the like say that the writing is the reply.
    if (author === 'prompt' && scope === 'work' && !setsTask(clause)) return []
    const isStanding = has(clause.sentence.lexemes, 'always')
    const isDoubtful =
      excepted.has(requirement.topic) ||
      (is(next?.lexemes[0], 'exception') && has(next?.lexemes ?? [], 'condition')) ||
      (clause.sentence.setting === 'topic' && !isStanding) ||
      // The length of one step of a task is not that of the reply.
      (scope === 'work' && requirement.topic === 'length' && isFurtherTask(following))
    const check = replyCheck(requirement, { author, scope, isStanding, isDoubtful, mayDeliver })
    return [{ sentence: clause.sentence.text, topic: requirement.topic, isStanding, check }]
  })
  const ofCalls = sentences.flatMap((sentence, index) => callInstructions(sentence, clauses[index] ?? []))
  return {
    instructions: [...ofReplies.slice(0, MAX_INSTRUCTIONS), ...ofCalls.slice(0, MAX_INSTRUCTIONS)],
    topics: new Set(found.map(({ requirement }) => requirement.topic)),
  }
}

function setsTask({ lexemes, lead, sentence }: Clause): boolean {
  const verb = sentence.lexemes.find(
    (lexeme) => !is(lexeme, 'filler', 'must', 'always', 'you') || is(lexeme, 'not'),
  )
  return (
    is(verb, 'write') ||
    (!lead.length && has(lexemes.slice(0, 3), 'work') && !lexemes.some((lexeme) => lexeme.isUnknown))
  )
}

function isFurtherTask(clause: Clause | undefined): boolean {
  const lexemes = clause?.lexemes ?? []
  if (is(lexemes[0], 'nextStep')) return true
  return (
    is(lexemes[0], 'write', 'request') &&
    !has(lexemes, 'it', 'reply', 'work', 'highlight', 'in') &&
    lexemes.some((lexeme) => lexeme.isUnknown)
  )
}

function callInstructions(sentence: OwnSentence, clauses: Clause[]): Instruction[] {
  const firm = clauses.filter((clause) => !clause.isConditional)
  if (!firm.length || sentence.setting === 'condition') return []
  const end = clauses[firm.length]?.lexemes[0]
  const lexemes = end ? sentence.lexemes.slice(0, sentence.lexemes.indexOf(end)) : sentence.lexemes
  return CALL_READERS.flatMap((read) => read({ ...sentence, lexemes }) ?? []).map((check) => ({
    sentence: sentence.text,
    isStanding: false,
    check,
  }))
}
