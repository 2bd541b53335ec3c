import { isDeepStrictEqual } from 'node:util'
import { toJson, tryParseJson } from '../../util/json.ts'
import { looseKey, oneLine } from '../../util/text.ts'
import { answerOf, expectExpected, expectField, sourcesOf, withAnswer } from '../answer.ts'
import { expectAnswer } from '../code.ts'
import { leavesOf } from '../leaves.ts'
import type { Mutator, Original } from '../types.ts'

const WORD = /[\p{L}\d]+(?:[-.,][\p{L}\d]+)*/gu
const MAX_WORD_LENGTH = 40

export const swappedAnswer: Mutator = {
  fault: 'swapped_answer',
  changes: 'answer',
  places(original) {
    const { run, expected } = original
    const own = answerOf(run)
    // Another task's answer is stored only as JSON, so it cannot replace a value that JSON cannot hold.
    if (!isDeepStrictEqual(own, toJson(own))) return []
    for (const other of original.otherAnswers) {
      const answer = typeof own === 'string' ? other : tryParseJson(other)
      if (!other.trim() || answer === undefined || looseKey(other) === looseKey(run.output)) continue
      return [
        () => ({
          run: withAnswer(run, answer),
          description: `the answer is another task's: ${JSON.stringify(oneLine(other, 80))}`,
          assertions: [
            ...expectExpected(expected),
            ...leavesOf(own).flatMap(expectField),
            ...tellingWords(original, other).map((word) => expectAnswer('toContain', word)),
            expectAnswer('toBe', run.output),
          ],
        }),
      ]
    }
    return []
  },
}

/** Words in this answer but not the other. Words from a tool come first, as a new recording should keep them. */
function tellingWords(original: Original, other: string): string[] {
  const words = (original.run.output.match(WORD) ?? []).filter(
    (word) => word.length <= MAX_WORD_LENGTH && !other.includes(word),
  )
  const sources = new Set(sourcesOf(original).flatMap((text) => text.match(WORD) ?? []))
  const worth = (word: string): number => 2 * Number(sources.has(word)) + Number(/[\p{Lu}\d]/u.test(word))
  return [...new Set(words)].sort((a, b) => worth(b) - worth(a) || b.length - a.length).slice(0, 5)
}
