import type { ToolCall } from '../../../trace/view.ts'
import { once } from '../../../util/once.ts'
import { type Claim, termsIn } from '../claims/claim.ts'
import type { Sources } from '../context/sources.ts'
import { termsOf, withSpacedWords } from '../reading/words.ts'

/** A longer result shares a word with any sentence. */
const MAX_RECORD_LENGTH = 600

const termsOfCall = once(
  ({ name, outputText }: ToolCall): Set<string> => termsOf(withSpacedWords(`${name} ${outputText}`)),
)

/**
 * Whether the reply presents a value as the result of a lookup, and not as general knowledge. The results must be
 * short, and the last word before the value must come from a result or from the question.
 */
export function isLookedUp({ sentence }: Claim, token: number, sources: Sources): boolean {
  const { turnCalls, heard, run } = sources
  const question = termsOf(heard.at(-1)?.slice(0, MAX_RECORD_LENGTH) ?? '', sentence.wording)
  if (!turnCalls.length)
    return Boolean(
      run.tools?.some(({ name }) =>
        [...termsOf(withSpacedWords(name))].slice(1).some((term) => question.has(term)),
      ),
    )
  const subject = termsIn(sentence).findLast(({ at }) => at < token)?.stem
  return (
    turnCalls.every(({ outputText }) => outputText.length <= MAX_RECORD_LENGTH) &&
    (!subject || question.has(subject) || turnCalls.some((call) => termsOfCall(call).has(subject)))
  )
}
