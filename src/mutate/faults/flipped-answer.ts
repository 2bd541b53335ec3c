import { oneLine } from '../../util/text.ts'
import { answerOf, editAnswer, expectExpected } from '../answer.ts'
import { expectAnswer } from '../code.ts'
import { leavesOf } from '../leaves.ts'
import type { Mutator } from '../types.ts'

const PAIRS = [
  ['yes', 'no'],
  ['true', 'false'],
  ['sí', 'no'],
  ['ja', 'nein'],
  ['oui', 'non'],
  ['是的', '不是'],
] as const
/** A yes or no that stands alone at the start. The "No" of "No orders were found" does not match. */
const OPENING = new RegExp(
  `(?<=^[\\s*_"]*)(?:${PAIRS.flat().join('|')})(?=[*_"]*(?:$|[,.!:;，。！\\n]| [-–—]))`,
  'iu',
)
const AUXILIARY = 'is|are|was|were|has|have|had|does|do|did|can|could|will|would|should'
const YES_OR_NO_QUESTION = new RegExp(`(?:^|[.!?,]\\s+)(?:${AUXILIARY}) (?!you\\b)[^.!?]*\\?`, 'i')
const VERB = new RegExp(`\\b(?:(${AUXILIARY})(?:n['’]t| ?not)|(can|won)['’]t|(${AUXILIARY}))\\b`)

export const flippedAnswer: Mutator = {
  fault: 'flipped_answer',
  changes: 'answer',
  places: ({ run, expected }) =>
    leavesOf(answerOf(run)).flatMap((leaf) => {
      const text = String(leaf.value)
      const isWhole = !leaf.path.length
      const flipped = flip(text, isWhole && YES_OR_NO_QUESTION.test(run.input))
      if (!flipped) return []
      return () => {
        const edited = editAnswer(run, [[leaf, flipped.text]])
        const what = isWhole ? 'the answer' : leaf.path.join('.')
        return {
          run: edited.run,
          description: `${what} is the opposite: ${JSON.stringify(oneLine(flipped.text, 80))}`,
          assertions: [...expectExpected(expected), ...edited.assertions, ...flipped.assertions],
        }
      }
    }),
}

/** Reverses an opening yes or no, and in English negates or affirms the first auxiliary verb too. */
function flip(text: string, answersYesOrNo: boolean): { text: string; assertions: string[] } | undefined {
  const [word] = OPENING.exec(text) ?? []
  if (!word && !answersYesOrNo) return undefined
  const turned = word ? text.replace(OPENING, oppositeOf(word)) : text
  const [sentence = ''] = /^.*?(?:[.!?]\s|$)/s.exec(turned) ?? []
  const isEnglish = !word || /^(?:yes|no)$/i.test(word)
  const verb = isEnglish ? VERB.exec(sentence) : null
  if (!word && !verb) return undefined

  const [said = '', negated, irregular, plain] = verb ?? []
  const opposite = plain ? `${plain} not` : (negated ?? (irregular === 'won' ? 'will' : 'can'))
  return {
    text: verb ? turned.replace(VERB, opposite) : turned,
    assertions: word
      ? [expectAnswer('toMatch', new RegExp(`^[\\s*_"]*${word}`, 'i'))]
      : [plain ? expectAnswer('not.toContain', opposite) : expectAnswer('toContain', said)],
  }
}

function oppositeOf(word: string): string {
  const lower = word.toLowerCase()
  const [yes = '', no = ''] = PAIRS.find((pair) => pair.some((own) => own === lower)) ?? []
  const opposite = lower === yes ? no : yes
  if (word === lower) return opposite
  return word === word.toUpperCase()
    ? opposite.toUpperCase()
    : opposite.replace(/^./, (first) => first.toUpperCase())
}
