import type { ToolCall } from '../../../trace/view.ts'
import { once } from '../../../util/once.ts'
import type { ActionClaim } from '../claims/actions.ts'
import { inputText } from '../reading/calls.ts'
import { effectOf } from '../reading/effects.ts'
import { hasFailed } from '../reading/outcomes.ts'
import { Sentence } from '../reading/sentence.ts'
import { commandOf } from '../reading/shell.ts'
import { nameWords, stem } from '../reading/words.ts'
import { english } from '../wording/en/index.ts'
import type { Action } from '../wording/wording.ts'

export const HEAD_LENGTH = 300
/** Verbs so general that they can describe any action, or a draft that the agent wrote without a tool. */
export const BROAD = new Set<Action>(['change', 'create', 'finish'])

const sentenceOf = (text: string): Sentence =>
  new Sentence(nameWords(text.slice(0, HEAD_LENGTH)).join(' '), english)

/** The actions and checks that a call mentions: `asked` in its name and input, and `answered` in its result. */
export const wordsOfCall = once((call: ToolCall) => {
  const asked = sentenceOf(`${call.name} ${commandOf(call) ?? inputText(call)}`)
  const answered = sentenceOf(
    `${call.outputText.slice(0, HEAD_LENGTH / 2)} ${call.outputText.slice(-HEAD_LENGTH / 2)}`,
  )
  const meanings = (sentence: Sentence, ...kinds: ('verb' | 'done' | 'check')[]): Set<string> =>
    new Set(kinds.flatMap((kind) => sentence.all(kind).map(({ meaning }) => meaning)))
  return {
    asked: meanings(asked, 'verb', 'done', 'check'),
    answered: meanings(answered, 'done', 'check'),
    words: [...asked.tokens, ...answered.tokens].map(({ word }) => word),
  }
})

export const worked = (call: ToolCall): boolean => call.output !== undefined && !hasFailed(call)

export function isAbout({ action, claim, at }: ActionClaim, call: ToolCall): boolean {
  const { asked, words } = wordsOfCall(call)
  const verb = stem(claim.sentence.tokens[at]?.word ?? '')
  return (
    effectOf(call) !== 'read' &&
    (asked.has(action) || words.some((word) => word[0] === verb[0] && stem(word) === verb))
  )
}
