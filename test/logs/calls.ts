import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createOpenAI } from '@ai-sdk/openai'
import * as ai from 'ai'
import { analyzeOffline } from '../../src/analysis/analyze.ts'
import { readRuns, runsOf } from '../../src/import/read-traces.ts'
import { snapshotted } from '../helpers/in-process.ts'
import { startModel } from '../helpers/model-server.ts'
import { REPO } from '../helpers/project.ts'
import { script, TASK, withAiSdk } from './make/calls/run.js'

const SAMPLES = join(import.meta.dirname, 'samples')
// Files that other projects' tools wrote. They are not ours to ship, so their tests skip without them.
const SHARED = join(REPO, '../shared/data')
export const hasShared = existsSync(join(SHARED, 'logs'))

export const samplesLike = (pattern) => readdirSync(SAMPLES).filter((name) => pattern.test(name))

export const recordsOf = (name) =>
  readFileSync(join(SAMPLES, name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))

async function all(runs) {
  const list = []
  for await (const run of runs) list.push(run)
  return list
}

export const linesOf = async function* (records) {
  for (const record of records) yield Buffer.from(`${JSON.stringify(record)}\n`)
}
export const read = (records) => all(runsOf(linesOf(records), 'log'))
export const readShared = (file) => all(readRuns(join(SHARED, file)))

export const patternsIn = (run) => analyzeOffline(run).findings.map(({ pattern }) => pattern)

/** What an imported run must share with a captured one. */
export const gistOf = (run) => ({
  status: run.status,
  input: run.input,
  output: run.output,
  tokens: [run.usage.inputTokens, run.usage.outputTokens],
  // Calls that ran side by side may end in either order.
  steps: run.steps
    .map(({ agent, aside, within, text }) => JSON.stringify({ agent, aside, within, text }))
    .sort(),
  calls: run.toolCalls.map(({ name, input, output, isError }) => ({ name, input, output, isError })),
  findings: patternsIn(run),
  unread: run.unread,
})

const captures = new Map()

/** The samples' run, as tracegate itself records it. */
export async function captured(team = false) {
  if (!captures.has(team)) {
    const { url } = await startModel(script)
    const model = createOpenAI({ baseURL: `${url}/v1`, apiKey: 'sk-test-openai-0123456789' }).chat('scripted')
    const { file, record } = snapshotted()
    await record({ input: TASK, agent: () => withAiSdk({ ai, model, team }) })
    captures.set(team, gistOf((await all(readRuns(file)))[0]))
  }
  return captures.get(team)
}

/** Steps, calls, input tokens and findings, for each trace. */
export const countsOf = (runs) =>
  runs.map((run) => [
    run.steps.length,
    run.toolCalls.length,
    run.usage.inputTokens,
    ...patternsIn(run),
    ...(run.unread ?? []),
  ])
