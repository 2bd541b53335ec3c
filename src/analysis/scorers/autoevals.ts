import { answerIn } from '../../trace/thinking-tags.ts'
import { TracegateError } from '../../util/errors.ts'
import { isObject } from '../../util/json.ts'
import { checkExpected, checkScorerOptions, type ScorerOptions } from './factory.ts'
import type { AutoevalsScorer, FunctionScorer } from './types.ts'

/**
 * The scorers that need `expected`. Without it they compare the answer with a blank, and may pass it.
 * Others, such as Humor, need none.
 */
const COMPARING = [
  'Factuality',
  'Battle',
  'Sql',
  'Summary',
  'Translation',
  'ExactMatch',
  'JSONDiff',
  'Levenshtein',
  'EmbeddingSimilarity',
]

/** Gives a scorer of the `autoevals` package a threshold, out of 100, or another name. */
export function autoeval(scorer: AutoevalsScorer, options: ScorerOptions = {}): FunctionScorer {
  if (typeof scorer !== 'function')
    throw new TracegateError(
      'config',
      'autoeval() takes a scorer from the autoevals package, as in autoeval(Factuality, { threshold: 60 }).',
    )
  checkScorerOptions('autoeval', options)
  const { name = scorer.name, threshold } = options
  if (!name)
    throw new TracegateError(
      'config',
      "A scorer is a function with no name. Write autoeval(scorer, { name: '…' }).",
    )
  return {
    name,
    threshold,
    async score({ trace, expected }) {
      const { input, value } = trace
      if (COMPARING.includes(scorer.name)) checkExpected(name, expected)
      // NumericDiff and ListContains need the raw number or list.
      // Other values go as the output text, as an object would become "[object Object]".
      const isPlain =
        typeof value === 'number' || (Array.isArray(value) && value.every((item) => typeof item === 'string'))
      const result = await scorer({
        input,
        output: isPlain ? value : answerIn(trace, expected),
        expected,
      } as never)
      if (isObject(result)) return result
      throw new TracegateError(
        'config',
        `The scorer "${name}" is a function, so it must return { score } from 0 to 1, like an autoevals scorer. To return a number out of 100, use an object: { name, score }.`,
      )
    },
  }
}
