import { expect } from 'vitest'
import { analyzeOffline } from '../../src/analysis/analyze.ts'
import { passagesOf } from '../../src/analysis/passages.ts'
import { runsOf } from '../../src/import/read-traces.ts'
import { viewRun } from '../../src/trace/view.ts'

// Small runs for the tests of the analysis, written as a list of what happened.

export const system = (text) => [{ name: 'prompt', data: { text } }]
export const user = (text) => [{ name: 'user', data: { text } }]
export const ended = (status) => [{ name: 'trace.end', data: { status } }]

/** Each tool is a name, or `[name, properties, required]`. */
export function tools(...list) {
  const define = ([name, properties, required]) => ({
    name,
    schema: properties && { type: 'object', properties, required },
  })
  return [
    { name: 'tools', data: { tools: list.map((tool) => define([tool].flat(1).length > 1 ? tool : [tool])) } },
  ]
}

export function reply(text, { thinking, ...response } = {}) {
  return [
    { name: 'model.response', data: response },
    ...(thinking ? [{ name: 'thinking', data: { text: thinking } }] : []),
    ...(text ? [{ name: 'text', data: { text } }] : []),
  ]
}

/** A further call in the same step. */
export const alongside = (name, input, output, result = {}) => [
  { name: 'tool.call', data: { id: name, name, input } },
  { name: 'tool.result', data: { id: name, output, ...result } },
]

/** A step with one call. */
export function call(name, input, output, { text, result, ...response } = {}) {
  return [...reply(text, response), ...alongside(name, input, output, result)]
}

export const runOf = (...parts) => viewRun(parts.flat(2).map((event) => ({ ts: 0, ...event })))

/** The findings of one pattern. Checks on the way that each has a suggestion and quotes the run. */
export function findingsOf(pattern, parts) {
  const run = runOf(...parts)
  const findings = analyzeOffline(run).findings.filter((finding) => finding.pattern === pattern)
  for (const { evidence, suggestion } of findings) {
    expect(suggestion).not.toBe('')
    expect(evidence).not.toEqual([])
    for (const { quote, step } of evidence)
      expect(
        passagesOf(run).some((passage) => passage.step === step && quote && passage.text.includes(quote)),
      ).toBe(true)
  }
  return findings
}

/** The last quote of each finding, which is the fault itself. */
export const faultsOf = (pattern, parts) =>
  findingsOf(pattern, parts).map(({ evidence }) => evidence.at(-1).quote)

/** Imports text, bytes, or records to be written one a line. */
export async function imported(content, chunkSize = 4096) {
  const bytes = Buffer.from(
    Array.isArray(content) ? content.map((record) => JSON.stringify(record)).join('\n') : content,
  )
  async function* chunks() {
    for (let start = 0; start < bytes.length; start += chunkSize)
      yield bytes.subarray(start, start + chunkSize)
  }
  const runs = []
  for await (const run of runsOf(chunks(), 'log.jsonl')) runs.push(run)
  return runs
}
