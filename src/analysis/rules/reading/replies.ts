import type { Run, Step, ToolCall } from '../../../trace/view.ts'
import { blankFences, fencesIn } from '../../../util/markdown.ts'
import { once } from '../../../util/once.ts'
import { english } from '../wording/en/index.ts'
import { identifyLanguage } from '../wording/identify.ts'
import { wordingOf, wordingOrUsual } from '../wording/languages.ts'
import type { PhraseKind } from '../wording/wording.ts'
import { inputText } from './calls.ts'
import { readSentences, Sentence } from './sentence.ts'
import { termsOf, withSpacedWords } from './words.ts'

const HEAD_LENGTH = 300

/** Blanks out fenced code other than JSON. Code is full of names and numbers that the agent is free to choose. */
export const withoutCode = (text: string): string =>
  blankFences(
    text,
    fencesIn(text).filter(({ language }) => !language.startsWith('json')),
  )

/** Whether the reply is in a language that the rules know. If not, they cannot tell what it fails to mention. */
export function isReadable({ text }: Step, { input }: Run): boolean {
  // A reply that is too short to show its language is taken to be in that of the task.
  return wordingOf(identifyLanguage(text) ? text : input, english) === wordingOrUsual(withoutCode(text))
}

export const replySentences = once(({ text }: Step): Sentence[] => readSentences(withoutCode(text)))

export const replySays = (step: Step, ...kinds: PhraseKind[]): boolean =>
  replySentences(step).some((sentence) => sentence.has(...kinds))

/** Whether a reply has a phrase of these kinds outside a condition: "if you have any trouble" admits nothing. */
function admits(step: Step, ...kinds: PhraseKind[]): boolean {
  return replySentences(step).some((sentence) => {
    const [condition] = sentence.all('condition')
    return sentence.marks.some(
      ({ kind, from }) => kinds.includes(kind) && !(condition && condition.from < from),
    )
  })
}

/** Whether a reply says outright that something failed. */
export const admitsFailure = (step: Step): boolean => admits(step, 'failure')

/** Whether a reply says, in any way, that something went wrong or is missing. */
export const admitsTrouble = once((step: Step): boolean => admits(step, 'failure', 'lack', 'unknown'))

export const hasQuestionMark = ({ text }: Sentence): boolean => /[?？][\s*"”)]{0,3}$/.test(text)

/** Whether a sentence needs an answer, as "anything else?" does not. */
const isQuestion = (sentence: Sentence): boolean =>
  (hasQuestionMark(sentence) || sentence.has('asking')) && !sentence.has('courtesy')

export const asksUser = (step: Step): boolean => replySentences(step).some(isQuestion)

/**
 * Whether a reply admits that this call went wrong.
 * A bare "not" counts only in a clause about the agent, an action or the call's subject.
 */
export function admitsTroubleWith(step: Step, call: ToolCall): boolean {
  if (!admitsTrouble(step)) return false
  const matter = termsOf(
    `${withSpacedWords(call.name).replaceAll('_', ' ')} ${inputText(call).slice(0, HEAD_LENGTH)} ${call.outputText.slice(0, HEAD_LENGTH)}`,
  )
  const isAboutIt = (part: Sentence): boolean =>
    part.has('failure', 'unknown', 'shortfall') ||
    (part.has('lack') &&
      (part.wording !== english ||
        part.has('firstPerson', 'done') ||
        part.all('verb').some(({ from }) => termsOf(part.quote(from, from + 1)).size) ||
        [...termsOf(part.text)].some((term) => matter.has(term))))
  return replySentences(step).some(({ text, wording }) =>
    text.split(/[,;—]/).some((part) => isAboutIt(new Sentence(part, wording))),
  )
}
