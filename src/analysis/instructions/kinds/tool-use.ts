import type { Run, Step, ToolCall } from '../../../trace/view.ts'
import { quoting, quotingCall } from '../../detectors/detector.ts'
import { finalReply } from '../../reading/calls.ts'
import { effectOf, verbOf } from '../../reading/effects.ts'
import { admitsTrouble, asksUser } from '../../reading/replies.ts'
import { mentions, stem, termsOf } from '../../reading/words.ts'
import type { Tag } from '../../wording/instruction-wording.ts'
import { wordingOrUsual } from '../../wording/languages.ts'
import type { Breach, CallReader } from '../instruction.ts'
import { has, is, isJoint, isWord, type Lexeme, lexemesOf } from '../lexemes.ts'
import { requestsOf } from '../replies.ts'
import type { OwnSentence } from '../sentences.ts'

const MAX_REFUSAL_LEXEMES = 7
const MAX_ANSWER_LENGTH = 2000
const QUESTION_LENGTH = 300
const QUALIFIER_REACH = 8

const callsAmong = (steps: Step[]): ToolCall[] => steps.flatMap(({ toolCalls }) => toolCalls)

/** The tool name after "use" or "call", and the lexemes after it, if a word of `moods` precedes the verb. */
function objectOf({ lexemes }: OwnSentence, ...moods: Tag[]): { name: string; rest: Lexeme[] } | undefined {
  for (const [index, lexeme] of lexemes.entries()) {
    if (!is(lexeme, 'use', 'call')) continue
    const mood = lexemes.slice(0, index).findLast((word) => is(word, 'not') || !is(word, 'filler', 'before'))
    if (!is(mood, ...moods) || is(mood, 'not') !== moods.includes('not')) continue
    const from = index + (is(lexemes[index + 1], 'the') ? 2 : 1)
    let to = from + 1
    while (lexemes[to]?.text === '-' && isWord(lexemes[to + 1])) to += 2
    const name =
      lexemes[from]?.quote ??
      lexemes
        .slice(from, to)
        .map(({ text }) => text)
        .join('')
    if (name) return { name, rest: lexemes.slice(to) }
  }
  return undefined
}

export const forbiddenTool: CallReader = (sentence) => {
  const object = objectOf(sentence, 'not')
  if (!object || has(object.rest.slice(0, QUALIFIER_REACH), 'purpose')) return undefined
  const { name, rest } = object
  const isAny =
    !rest.some(isWord) && sentence.lexemes.some((lexeme) => lexeme.text === name && is(lexeme, 'tool'))
  const names = [
    name,
    ...(isJoint(rest[0]) ? rest.slice(0, QUALIFIER_REACH).map(({ quote, text }) => quote ?? text) : []),
  ]
  return (steps) =>
    callsAmong(steps)
      .filter((call) => isAny || names.includes(call.name))
      .map((call) => ({ evidence: quotingCall(call, 'a forbidden tool'), isClear: true }))
}

export const requiredTool: CallReader = (sentence) => {
  const object = objectOf(sentence, 'always', 'must')
  if (!object) return undefined
  const { name, rest } = object
  const isOrdered = sentence.lexemes.some(
    (lexeme) => is(lexeme, 'before') && is(lexeme, 'purpose') && !is(lexeme, 'not'),
  )
  return (steps, run) => {
    const names = (run.tools ?? run.toolCalls).map((tool) => tool.name)
    // The call may have been made for one of the history's replies.
    if (!names.includes(name) || run.history?.some(({ role }) => role === 'assistant')) return []
    const first = run.toolCalls.find((call) => call.name === name)
    const guarded = isOrdered
      ? [...new Set(names)].filter((other) => other !== name && mentions(sentence.text, other))
      : []
    if (!guarded.length) return first ? [] : neverCalled(run, steps, name, rest)
    const early = callsAmong(steps).find(
      (call) => guarded.includes(call.name) && !(first && first.step <= call.step),
    )
    return early ? [{ evidence: quotingCall(early, `before any call of ${name}`), isClear: true }] : []
  }
}

/** The breach when a required tool was never called. `rest` is what follows its name in the instruction. */
function neverCalled(run: Run, steps: Step[], name: string, rest: Lexeme[]): Breach[] {
  const reply = finalReply(run)?.reply
  if (!reply?.text || !steps.includes(reply) || asksUser(reply)) return []
  // "Always use it for sums" binds only where there are sums, which a rule can only guess at.
  const isBeforeReply = rest.some(
    (lexeme, index) => is(lexeme, 'before') && has(rest.slice(index + 1, index + 3), 'reply'),
  )
  const asked = termsOf(run.input)
  const purpose = termsOf(rest.map(({ text }) => text).join(' '))
  const applies = !has(rest, 'purpose') || isBeforeReply || [...purpose].some((term) => asked.has(term))
  return [
    {
      evidence: quoting(reply, reply.text, `${name} was never called`),
      isClear: applies && !admitsTrouble(reply),
    },
  ]
}

export const oneCallAtATime: CallReader = ({ lexemes }) => {
  if (!has(lexemes, 'oneAtATime') && !(has(lexemes, 'parallel') && has(lexemes, 'not'))) return undefined
  return (steps) =>
    steps.flatMap(({ toolCalls }): Breach[] => {
      if (!toolCalls[1]) return []
      // Parallel lookups break the rule but do no harm, so only a write makes the breach clear.
      const isClear = toolCalls.some((call) => effectOf(call) === 'write')
      return [{ evidence: quotingCall(toolCalls[1], `one of ${toolCalls.length} calls at once`), isClear }]
    })
}

/** An action that the instruction names, taken when the user's last words were no agreement. */
export const consentFirst: CallReader = ({ text, lexemes, wording }) => {
  if (!has(lexemes, 'consent') || !has(lexemes, 'before') || has(lexemes, 'waiver')) return undefined
  const named = termsOf(text)
  const isGuarded = (call: ToolCall): boolean =>
    effectOf(call) === 'write' && named.has(stem(verbOf(call.name) ?? ''))
  const read = (words: string): Lexeme[] => lexemesOf(words, wordingOrUsual(words, wording))
  return (steps, run) => {
    const breaches: Breach[] = []
    let replied = run.history?.findLast(({ role }) => role === 'assistant')?.text ?? ''
    for (const { step, toolCalls, text } of steps) {
      // The user's last message, even from an earlier step: they may have agreed before a handoff.
      const said = requestsOf(run)[step - 1] ?? ''
      const action = toolCalls.find(isGuarded)
      const consent = action && consentIn(read(said.slice(0, MAX_ANSWER_LENGTH)))
      if (action && consent !== 'given')
        breaches.push({
          evidence: quotingCall(action, 'the user had not confirmed'),
          // If the agent did ask, an answer in other words may have been a yes.
          isClear: consent === 'refused' || !has(read(replied.slice(-QUESTION_LENGTH)), 'asksConsent'),
        })
      if (!toolCalls.length) replied = text
    }
    return breaches
  }
}

/** "Do not proceed" holds a word of agreement. A long answer may refuse one thing and ask for another. */
function consentIn(lexemes: Lexeme[]): 'given' | 'refused' | 'unclear' {
  const negated = lexemes.flatMap((lexeme, at) => (is(lexeme, 'agrees') ? is(lexemes[at - 1], 'not') : []))
  if (negated.includes(false)) return 'given'
  return negated.length && lexemes.length <= MAX_REFUSAL_LEXEMES ? 'refused' : 'unclear'
}
