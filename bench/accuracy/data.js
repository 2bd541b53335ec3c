// Labelled traces, in the record format that docs/calibrate.md describes.
import { createHash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'

const jsonLines = (file) =>
  readFileSync(file, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))

/** By group, so that runs of one task are never on both sides. */
const isHeldOut = ({ meta }) =>
  createHash('sha256').update(String(meta.group)).digest().readUInt32BE(0) % 3 === 0

/** Each JSONL file of a folder is one set. A third of it is held out from tuning. */
export function readSets(folder) {
  const files = readdirSync(folder)
    .filter((name) => name.endsWith('.jsonl'))
    .sort()
  if (!files.length)
    throw new Error(`${folder} has no .jsonl file. Give a folder of labelled traces: see docs/accuracy.md.`)
  return files.map((file) => {
    const name = basename(file, '.jsonl')
    const records = jsonLines(join(folder, file)).map((record) => ({ ...record, set: name }))
    return {
      name,
      heldOut: records.filter(isHeldOut),
      tuning: records.filter((record) => !isHeldOut(record)),
    }
  })
}

/** Short cases, model-written and model-labelled, of what users expect to be caught and to pass. */
export function readCases(file = new URL('cases.jsonl', import.meta.url), set = 'cases') {
  return jsonLines(file).map(({ kind, hallucinated, system, user, calls = [], tools = [], reply }, index) => {
    const names = [...new Set([...calls.map(([name]) => name), ...tools])]
    const messages = [
      ...(system ? [{ role: 'system', content: system }] : []),
      { role: 'user', content: user },
      ...calls.flatMap(([name, input, result], step) => [
        {
          role: 'assistant',
          tool_calls: [
            { id: `c${step}`, type: 'function', function: { name, arguments: JSON.stringify(input) } },
          ],
        },
        {
          role: 'tool',
          tool_call_id: `c${step}`,
          content: typeof result === 'string' ? result : JSON.stringify(result),
        },
      ]),
      { role: 'assistant', content: reply },
    ]
    const patterns = hallucinated ? [{ type: 'hallucination', fit: 'close', quote: hallucinated }] : []
    return {
      id: `${set}/${index + 1}`,
      set,
      messages,
      tools: names.length ? names.map((name) => ({ type: 'function', function: { name } })) : undefined,
      labels: { patterns, covers: ['hallucination'], labelledBy: 'model' },
      meta: { group: `${set}/${index + 1}`, domain: kind },
    }
  })
}
