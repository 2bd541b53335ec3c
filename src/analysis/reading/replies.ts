import type { Run, Step } from '../../trace/view.ts'
import { english } from '../wording/en/index.ts'
import { wordingOf } from '../wording/languages.ts'
import type { PhraseKind } from '../wording/wording.ts'
import { once } from './once.ts'
import { readSentences, type Sentence } from './sentence.ts'
import { withoutCode } from './words.ts'

/** Some models write their thinking into the reply. */
const THINKING = /^\s*<think(?:ing)?>[\s\S]*?<\/think(?:ing)?>/

/** A reply without its thinking and its code. */
export const saidIn = (text: string): string => withoutCode(text.replace(THINKING, '\n'))

/** Whether the rules can read a reply's wording, and so tell what it leaves unsaid. */
export function isReadable({ text }: Step, { input }: Run): boolean {
  // A reply that is too short to show its language is read as English, which is safe only if the task was.
  const isAskedInEnglish = wordingOf(input, english) === english
  return wordingOf(text, isAskedInEnglish ? english : undefined) !== undefined
}

export const replySentences = once(({ text }: Step): Sentence[] => readSentences(saidIn(text)))

export const replySays = (step: Step, ...kinds: PhraseKind[]): boolean =>
  replySentences(step).some((sentence) => sentence.has(...kinds))

/** "If you have any trouble" admits none. */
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

/** Whether a reply lets on, in any way, that something went wrong or is lacking. */
export const admitsTrouble = once((step: Step): boolean => admits(step, 'failure', 'lack', 'unknown'))

export const hasQuestionMark = ({ text }: Sentence): boolean => /[?？][\s*"”)]{0,3}$/.test(text)

/** Whether a sentence needs an answer, as "anything else?" does not. */
export const isQuestion = (sentence: Sentence): boolean =>
  (hasQuestionMark(sentence) || sentence.has('asking')) && !sentence.has('courtesy')

export const asksUser = (step: Step): boolean => replySentences(step).some(isQuestion)
