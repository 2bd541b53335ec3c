import fc from 'fast-check'
import { expect, test } from 'vitest'
import { tryParseJson } from '../../src/util/json.ts'
import { imported } from '../helpers/runs.ts'
import { SAMPLES, textOfLog } from './samples.ts'

// A good log has one field renamed or reshaped, as a new version of its tool might. The log must then be refused,
// or say that something was not read, or still give what was asked, called, returned and said.

const RUNS = Number(process.env.TEST_MUTANTS ?? 150)

const CHANGES = {
  'renames the field': (value, key) => [`${key}_v2`, value],
  'wraps it in an object': (value, key) => [key, { wrapped: value }],
  'wraps it in a list': (value, key) => [key, [value]],
  'writes it as JSON text': (value, key) => [key, JSON.stringify(value)],
  // A UI message's tool part has the tool's own name in its type.
  'gives a kind another name': (value, key) =>
    typeof value === 'string' &&
    /(?:type|role|kind|state|source)$/i.test(key) &&
    !value.startsWith('tool-get')
      ? [key, `${value}_v2`]
      : undefined,
}

/** The path to each field, those in JSON that is written as text included. */
function pathsIn(value, path = []) {
  const inner = typeof value === 'string' && /^[[{]/.test(value) ? tryParseJson(value) : value
  if (typeof inner !== 'object' || !inner) return []
  return Object.keys(inner).flatMap((key) => [
    ...(Array.isArray(inner) ? [] : [[...path, key]]),
    ...pathsIn(inner[key], [...path, key]),
  ])
}

function changed(value, [key, ...rest], change) {
  if (typeof value === 'string') return JSON.stringify(changed(JSON.parse(value), [key, ...rest], change))
  if (Array.isArray(value)) return value.with(Number(key), changed(value[key], rest, change))
  const entry = rest.length ? [key, changed(value[key], rest, change)] : change(value[key], key)
  return Object.fromEntries(Object.entries(value).map((old) => (old[0] === key ? (entry ?? old) : old)))
}

/** The words in a value, without the names of its fields. */
const wordsIn = (value) =>
  JSON.stringify(value ?? '')
    .replace(/\\+[nt]/g, ' ')
    .replace(/[\w$]+\\*"\s*:/g, '')
    .match(/[\p{L}\d]+/gu) ?? []

/** Each thing that an analysis rests on, as the words that must still be there. */
const factsOf = (runs) => [
  ...runs.flatMap(({ input }) => wordsIn(input).map((word) => `asked ${word}`)),
  ...runs.flatMap(({ steps }) => steps.flatMap(({ text }) => wordsIn(text).map((word) => `said ${word}`))),
  ...runs.flatMap(({ toolCalls }) =>
    toolCalls.flatMap(({ name, input, output }) => [
      ...wordsIn(name).map((word) => `called ${word}`),
      ...wordsIn(input).map((word) => `sent ${word}`),
      ...wordsIn(output).map((word) => `returned ${word}`),
    ]),
  ),
]

async function outcomeOf(records, facts) {
  try {
    const runs = await imported(records)
    if (runs.some(({ unread, steps }) => !steps.length || unread?.some(({ of }) => of !== 'thinking')))
      return 'noted'
    const kept = new Set(factsOf(runs))
    return facts.find((fact) => !kept.has(fact)) ?? 'read'
  } catch (error) {
    if (error.name === 'TracegateError') return 'refused'
    throw error
  }
}

test.for(SAMPLES)('%s is right or refused, whichever field changes', async (name) => {
  const text = textOfLog(`samples/${name}`)
  const whole = tryParseJson(text)
  const records = whole
    ? [whole]
    : text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line))
  const facts = factsOf(await imported(records))
  expect(await outcomeOf(records, facts)).toBe('read')

  const all = pathsIn(records).flatMap((path) => Object.keys(CHANGES).map((change) => ({ path, change })))
  const count = Math.min(RUNS, all.length)
  const [mutants] = fc.sample(fc.shuffledSubarray(all, { minLength: count, maxLength: count }), {
    seed: 1,
    numRuns: 1,
  })
  const misread = []
  for (const { path, change } of mutants) {
    const outcome = await outcomeOf(changed(records, path, CHANGES[change]), facts)
    if (!['read', 'noted', 'refused'].includes(outcome))
      misread.push(`${path.join('.')} ${change}: lost "${outcome}"`)
  }
  expect(misread).toEqual([])
})
