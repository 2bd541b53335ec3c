import { expect, test } from 'vitest'
import { sentencesIn, withSentence } from '../../src/optimize/prompt-sentences.ts'

test('reads a very long prompt at once', () => {
  const started = performance.now()
  for (const gap of [' ', '\n', '\n\n'])
    expect(sentencesIn(withSentence(`Keep to this rule.${gap}`.repeat(3000), 'New one.'))).toHaveLength(3001)
  expect(performance.now() - started).toBeLessThan(15_000)
})
