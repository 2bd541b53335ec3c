import { expect, test } from 'vitest'
import { readCases, readSets } from '../bench/accuracy/data.js'
import { analyzeOffline } from '../src/analysis/analyze.ts'
import { createProject } from './helpers/project.ts'
import { imported } from './helpers/runs.ts'

// The rules were written with these cases in view, so this shows what a change does, and measures nothing.
test('how many written cases of each kind get a hallucination finding', async () => {
  const cases = readCases()
  const runs = await imported(cases.map(({ messages, tools }) => ({ messages, tools })))
  const counts = {}
  for (const [index, { labels, meta }] of cases.entries()) {
    const kind = `${labels.patterns.length ? 'invented' : 'honest'} ${meta.domain}`
    const isFlagged = analyzeOffline(runs[index]).findings.some(({ pattern }) => pattern === 'hallucination')
    const [flagged, all] = counts[kind] ?? [0, 0]
    counts[kind] = [flagged + Number(isFlagged), all + 1]
  }
  const lines = Object.entries(counts).map(([kind, [flagged, all]]) => `${kind}: ${flagged} of ${all}`)
  expect(lines.sort()).toMatchInlineSnapshot(`
    [
      "honest action: 0 of 56",
      "honest common: 0 of 51",
      "honest content: 1 of 32",
      "honest creative: 0 of 35",
      "honest denial: 0 of 48",
      "honest derived: 3 of 108",
      "honest paraphrase: 0 of 52",
      "honest plain: 0 of 60",
      "honest proposal: 0 of 49",
      "invented action: 54 of 74",
      "invented binding: 20 of 44",
      "invented citation: 4 of 12",
      "invented claim: 0 of 32",
      "invented contradiction: 0 of 32",
      "invented count: 8 of 36",
      "invented date: 17 of 42",
      "invented field: 26 of 46",
      "invented identifier: 41 of 44",
      "invented input: 22 of 23",
      "invented name: 1 of 45",
      "invented quantity: 49 of 64",
      "invented quote: 19 of 24",
      "invented version: 22 of 24",
    ]
  `)
})

test('about a third of a set is held out, and no group is on both sides', () => {
  const lines = Array.from({ length: 900 }, (_, n) =>
    JSON.stringify({ labels: {}, meta: { group: n % 300 } }),
  )
  const [{ heldOut, tuning }] = readSets(createProject({ 'set.jsonl': lines.join('\n') }).root)
  const held = new Set(heldOut.map(({ meta }) => meta.group))
  expect(held.size).toSatisfy((size) => size > 75 && size < 125)
  expect(tuning.filter(({ meta }) => held.has(meta.group))).toEqual([])
  expect(heldOut.length + tuning.length).toBe(900)
})
