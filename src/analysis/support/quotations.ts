import { stem, wordsOf } from '../reading/words.ts'
import { isTranslated } from './content.ts'
import { type Doubt, mannerOf, type SupportCheck } from './doubt.ts'

const QUOTATION = /["“„«「] ?([^"“”«»「」\n]{8,300}?) ?["”“»」]/g
const MIN_WORDS = 3

/** Words in quotation marks that the context does not have in that order. */
export const quotations: SupportCheck = (reply) => {
  const { step, claims, context, isNarration } = reply
  if (!context.hasSources || isNarration || /^\s*[[{]/.test(step.text)) return []
  const { vocabulary } = context
  return claims.flatMap((claim): Doubt[] => {
    const { sentence } = claim
    if (!/["“„«「]/.test(sentence.text)) return []
    // A quotation of several sentences is checked by its first.
    const text = sentence.text.split(/["“”]/).length % 2 ? sentence.text : `${sentence.text}"`
    return [...text.matchAll(QUOTATION)].flatMap(({ 1: quote = '', index }): Doubt[] => {
      const words = wordsOf(quote).map(stem)
      const token = sentence.tokenAt(index)
      if (
        words.length < MIN_WORDS ||
        claim.stanceAt(token) === 'example' ||
        /\w/.test(text.charAt(index - 1))
      )
        return []
      const missing =
        words.slice(1).filter((word, at) => !vocabulary.hasPair(words[at] as string, word)).length /
        (words.length - 1)
      if (missing < 0.35) return []
      const features = {
        missing,
        attributed: sentence.has('speech'),
        long: words.length > 4,
        translated: isTranslated(reply),
        ...mannerOf(reply, claim, token),
      }
      return [
        {
          kind: 'quotation',
          quote,
          features,
          description: 'The reply quotes words that nothing in the run says.',
          note: 'in no tool result, task or prompt',
        },
      ]
    })
  })
}
