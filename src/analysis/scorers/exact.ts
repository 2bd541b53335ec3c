import { canonicalJson, mapStrings, toJson } from '../../util/json.ts'
import { unfenced } from '../../util/markdown.ts'
import { is } from '../../util/options.ts'
import { acceptedAnswers, structured } from './accepted.ts'
import { checkScorerOptions, comparingScorer, type ScorerOptions } from './factory.ts'
import { ungrouped } from './numbers.ts'
import { hasMarkup, leveled, plainCharacters, rendered } from './text.ts'
import type { FunctionScorer } from './types.ts'

export interface ExactOptions extends ScorerOptions {
  /** Treats "Paris" and "paris" as different. Defaults to false. */
  caseSensitive?: boolean
}

const WRAPPED = /^(["'`*_])(.+)\1$/
const BOXED = /^\\boxed\{(.+)\}$/
const FULL_STOP = /(?<=[^.!。！ ]) ?[.!。！]$/

/** Checks that the answer equals `expected`, or an item of it. Ignores case, spacing, quotes and a final period. */
export function exact(options: ExactOptions = {}): FunctionScorer {
  checkScorerOptions('exact', options, { caseSensitive: is.boolean })
  function isSame(output: string, wanted: string): boolean {
    const keepsMarkup = hasMarkup(wanted)
    const bare = (text: string): string => {
      const inner = unwrapped(leveled(rendered(unfenced(text), keepsMarkup)))
      return options.caseSensitive ? inner : inner.toLowerCase()
    }
    return [bare(output), ungrouped(bare(output))].includes(bare(wanted))
  }
  return comparingScorer('exact', options, ({ trace: { output }, expected }) => {
    const [answer, wanted] = [structured(unfenced(output)), structured(toJson(expected))]
    // An `expected` list is compared as data if the agent gave a list.
    // Otherwise its items are the accepted answers.
    const isData =
      typeof wanted === 'object' &&
      (!Array.isArray(wanted) ||
        Array.isArray(answer) ||
        !wanted.length ||
        wanted.some((item) => typeof item === 'object'))
    const isRight = isData
      ? canonicalJson(mapStrings(answer, plainCharacters)) ===
        canonicalJson(mapStrings(wanted, plainCharacters))
      : acceptedAnswers('exact', expected).some((item) => isSame(output, item))
    return { score: isRight ? 100 : 0 }
  })
}

/** Strips surrounding quotes, emphasis and a full stop. Signs with meaning stay, as in "-5", ".5", "C++" and "5%". */
function unwrapped(text: string): string {
  let inner = text
  // Enough for a quotation in bold italics, with its full stop inside or out.
  for (let layer = 0; layer < 5; layer++)
    inner = inner.replace(FULL_STOP, '').replace(WRAPPED, '$2').replace(BOXED, '$1').trim()
  return inner
}
