import type { Author } from './blocks.ts'
import { type Clause, clausesOf } from './clauses.ts'
import { mayInstruct } from './cues.ts'
import type { CallReader, Check, RuleReader } from './instruction.ts'
import { counts } from './kinds/counts.ts'
import { edges, repetition } from './kinds/edges.ts'
import { choice, json, parts, wrapping } from './kinds/form.ts'
import { language } from './kinds/language.ts'
import { letterCase } from './kinds/letter-case.ts'
import { marks } from './kinds/marks.ts'
import { consentFirst, forbiddenTool, oneCallAtATime, requiredTool } from './kinds/tool-use.ts'
import { words } from './kinds/words.ts'
import { ownSentences } from './outline.ts'
import { replyCheck } from './replies.ts'
import { scopeOf } from './scope.ts'
import type { Sentence } from './sentences.ts'
import { has, is } from './tokens.ts'

const RULE_READERS: RuleReader[] = [
  language,
  counts,
  marks,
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
  /** It says that it holds from now on. */
  isStanding: boolean
  check: Check
}

export interface Reading {
  instructions: Instruction[]
  /** All that the text has a wish about, whether or not that can be checked. */
  topics: Set<string>
}

const NOTHING: Reading = { instructions: [], topics: new Set() }

export function readInstructions(text: string, author: Author): Reading {
  if (!mayInstruct(text)) return NOTHING
  const sentences = ownSentences(text, author)
  const clauses = sentences.map((sentence, index) => clausesOf(sentence, sentences[index - 1]))
  const found = clauses.flatMap((own, index) =>
    own
      .filter((clause) => clause.mood !== 'none' || clause.isConditional)
      .flatMap((clause) =>
        RULE_READERS.flatMap((read) => read(clause)).map((rule) => ({
          clause,
          rule,
          next: sentences[index + 1],
          following: own[own.indexOf(clause) + 1] ?? clauses[index + 1]?.[0],
        })),
      ),
  )
  const isCase = ({ isConditional, sentence }: Clause): boolean =>
    isConditional || sentence.setting === 'condition' || sentence.setting === 'other'
  // "Reply in English. If they write in Spanish, use Spanish." leaves both to the agent.
  const excepted = new Set(
    found
      .filter(({ clause, rule }) => isCase(clause) && scopeOf(clause, rule.span) !== 'other')
      .map(({ rule }) => rule.topic),
  )
  const mayDeliver = sentences.some(({ tokens }) => has(tokens, 'deliver'))

  const ofReplies = found.flatMap(({ clause, rule, next, following }): Instruction[] => {
    const scope = rule.isOfReply ? 'reply' : scopeOf(clause, rule.span)
    if (
      !rule.faultIn ||
      isCase(clause) ||
      scope === 'other' ||
      (author === 'user' && clause.mood !== 'order')
    )
      return []
    // In a prompt, only "Summarize the ticket in…" and the like say that the writing is the reply.
    if (author === 'prompt' && scope === 'work' && !setsTask(clause)) return []
    const isStanding = has(clause.sentence.tokens, 'always')
    const isDoubtful =
      excepted.has(rule.topic) ||
      (is(next?.tokens[0], 'exception') && has(next?.tokens ?? [], 'condition')) ||
      (clause.sentence.setting === 'topic' && !isStanding) ||
      // The length of one step of a task is not that of the reply.
      (scope === 'work' && rule.topic === 'length' && isFurtherTask(following))
    const check = replyCheck(rule, { author, scope, isStanding, isDoubtful, mayDeliver })
    return [{ sentence: clause.sentence.text, topic: rule.topic, isStanding, check }]
  })
  const ofCalls = sentences.flatMap((sentence, index) => callInstructions(sentence, clauses[index] ?? []))
  return {
    instructions: [...ofReplies.slice(0, MAX_INSTRUCTIONS), ...ofCalls.slice(0, MAX_INSTRUCTIONS)],
    topics: new Set(found.map(({ rule }) => rule.topic)),
  }
}

function setsTask({ tokens, lead, sentence }: Clause): boolean {
  const verb = sentence.tokens.find(
    (token) => !is(token, 'filler', 'must', 'always', 'you') || is(token, 'not'),
  )
  return (
    is(verb, 'write') ||
    (!lead.length && has(tokens.slice(0, 3), 'work') && !tokens.some((token) => token.isUnknown))
  )
}

function isFurtherTask(clause: Clause | undefined): boolean {
  const tokens = clause?.tokens ?? []
  if (is(tokens[0], 'nextStep')) return true
  return (
    is(tokens[0], 'write', 'request') &&
    !has(tokens, 'it', 'reply', 'work', 'highlight', 'in') &&
    tokens.some((token) => token.isUnknown)
  )
}

function callInstructions(sentence: Sentence, clauses: Clause[]): Instruction[] {
  const firm = clauses.filter((clause) => !clause.isConditional)
  if (!firm.length || sentence.setting === 'condition') return []
  const end = clauses[firm.length]?.tokens[0]
  const tokens = end ? sentence.tokens.slice(0, sentence.tokens.indexOf(end)) : sentence.tokens
  return CALL_READERS.flatMap((read) => read({ ...sentence, tokens }) ?? []).map((check) => ({
    sentence: sentence.text,
    isStanding: false,
    check,
  }))
}
