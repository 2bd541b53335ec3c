import { expect, test } from 'vitest'
import { readCases, readSets } from '../bench/accuracy/data.js'
import { fitLogistic, sigmoid } from '../bench/accuracy/logistic.js'
import { analyzeOffline } from '../src/analysis/analyze.ts'
import { createProject } from './helpers/project.ts'
import { imported } from './helpers/runs.ts'

// The weights were fitted on these cases, so this guards against a broken rule, and measures nothing.
test('the rules still get most of the written cases right', async () => {
  const cases = readCases()
  const runs = await imported(cases.map(({ messages, tools }) => ({ messages, tools })))
  const isFlagged = runs.map((run) =>
    analyzeOffline(run).findings.some(({ pattern }) => pattern === 'hallucination'),
  )
  const shareFlagged = (isHallucinated) => {
    const flags = isFlagged.filter((_, index) => cases[index].labels.patterns.length > 0 === isHallucinated)
    return flags.filter(Boolean).length / flags.length
  }
  expect(shareFlagged(true)).toBeGreaterThan(0.82)
  expect(shareFlagged(false)).toBeLessThan(0.05)
})

test('the fit finds the weights that made its data', () => {
  const examples = [0, 1, 2].flatMap((x) =>
    [0, 1].map((label) => ({
      inputs: [
        ['bias', 1],
        ['x', x],
      ],
      label,
      weight: 1000 * Math.abs(1 - label - sigmoid(1.5 * x - 2)),
    })),
  )
  const weights = fitLogistic(examples, () => ({ strength: 0.001 }))
  expect([weights.get('bias'), weights.get('x')]).toEqual([expect.closeTo(-2, 2), expect.closeTo(1.5, 2)])
  expect(fitLogistic(examples, () => ({ strength: 0.001, most: 0.5 })).get('x')).toBe(0.5)
})

test('about a third of a set is held out, and no group is on both sides', () => {
  const lines = Array.from({ length: 900 }, (_, n) =>
    JSON.stringify({ labels: {}, meta: { group: n % 300 } }),
  )
  const [{ heldOut, fitting }] = readSets(createProject({ 'set.jsonl': lines.join('\n') }).root)
  const held = new Set(heldOut.map(({ meta }) => meta.group))
  expect(held.size).toSatisfy((size) => size > 75 && size < 125)
  expect(fitting.filter(({ meta }) => held.has(meta.group))).toEqual([])
  expect(heldOut.length + fitting.length).toBe(900)
})
