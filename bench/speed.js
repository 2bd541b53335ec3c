// npm run bench [-- FOLDER]   FOLDER holds real traces, as JSONL, to time `tracegate analyze` on.
import { appendFileSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { cpus } from 'node:os'
import { join, resolve } from 'node:path'
import { captureTrace, quickScore } from 'tracegate/core'
import { listen } from '../test/helpers/scripted-server.js'
import { deskScript, shopScript, writeSuite } from './suites.js'
import { CLI, install, measure, medians, ROOT, VITEST } from './workspace.js'

const ROUNDS = 5
const row = (work, result) => console.log(`| ${work} | ${result} |`)
const times = (a, b) => `${(a / b).toFixed(2)}x`
const seconds = (value) => `${value.toFixed(2)} s`
const replay =
  (project, ...flags) =>
  () =>
    measure(project, [VITEST, 'run', ...flags], { CI: 'true' })

const size = install('vitest-evals@0.16', 'ai@6', '@ai-sdk/anthropic@3')
const model = await listen(shopScript)
console.log(
  `Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}. Medians of ${ROUNDS} runs.\n\n| Work | Result |\n|---|---|`,
)

async function suitesOf(files, tasks, kind) {
  const [bare, peer, own] = ['bare', 'vitest-evals', 'tracegate'].map((runner) =>
    writeSuite(runner, files, tasks, kind),
  )
  await measure(own, [VITEST, 'run'], model.env)
  return { bare, peer, own }
}

const usual = await suitesOf(30, 10, { kind: 'sdk' })
for (const flag of ['--isolate', '--no-isolate']) {
  const { peer, own } = await medians(ROUNDS, {
    peer: replay(usual.peer, flag),
    own: replay(usual.own, flag),
  })
  row(
    `30 files of 10 tasks, an AI SDK agent, \`${flag}\``,
    `${seconds(own.cpu)} of CPU, ${times(own.cpu, peer.cpu)} vitest-evals' ${seconds(peer.cpu)}`,
  )
}

const large = await suitesOf(20, 100)
const many = await medians(ROUNDS, {
  bare: replay(large.bare),
  peer: replay(large.peer),
  own: replay(large.own),
  shared: replay(large.own, '--no-isolate'),
})
row('2,000 tasks in 20 files: bare Vitest', `${seconds(many.bare.cpu)} of CPU`)
row('The same: vitest-evals', `${seconds(many.peer.cpu)}, ${times(many.peer.cpu, many.bare.cpu)} bare`)
row(
  'The same: tracegate',
  `${seconds(many.own.cpu)}, ${times(many.own.cpu, many.bare.cpu)} bare; ${Math.round(many.own.memory)} MiB`,
)
row(
  'The same: tracegate, `isolate: false`',
  `${seconds(many.shared.cpu)}, ${times(many.shared.cpu, many.peer.cpu)} vitest-evals; ${Math.round(many.shared.memory)} MiB`,
)

model.script = deskScript
const realistic = await suitesOf(4, 25, { kind: 'long' })
model.script = shopScript
const folder = join(ROOT, realistic.own, '__traces__/shop0.eval')
const kilobytes = Math.round(statSync(join(folder, readdirSync(folder)[0])).size / 1000)
const few = await medians(ROUNDS, {
  bare: replay(realistic.bare),
  peer: replay(realistic.peer),
  own: replay(realistic.own),
})
row(
  `100 tasks of 30 steps and ${kilobytes} KB, in 4 files`,
  `${seconds(few.own.cpu)} of CPU, ${times(few.own.cpu, few.bare.cpu)} bare, where vitest-evals takes ${times(few.peer.cpu, few.bare.cpu)}; ${Math.round((few.own.cpu - few.bare.cpu) * 10)} ms a task`,
)

const small = await suitesOf(1, 1)
const one = await medians(ROUNDS * 2 + 1, { bare: replay(small.bare), own: replay(small.own) })
row(
  'One task',
  `${Math.round((one.own.wall - one.bare.wall) * 1000)} ms more than bare Vitest's ${seconds(one.bare.wall)}`,
)

const arrivals = []
model.script = (request) => arrivals.push(performance.now()) && { ...shopScript(request), delay: 200 }
const recording = await measure(
  writeSuite('tracegate', 1, 200, { options: 'concurrency: 16' }),
  [VITEST, 'run'],
  model.env,
)
const span = (arrivals.at(-1) + 200 - arrivals[0]) / 1000
row(
  'Record 200 tasks of 4 calls of 200 ms, 16 at once',
  `${seconds(span)} from first call to last, ${times(span, 10)} the ideal; ${seconds(recording.wall)} in all`,
)

const [short, long] = [await longRun(100), await longRun(1000)]
row(
  '1,000 steps against 100',
  `${times(long.bytes, short.bytes)} the size, ${times(long.ms, short.ms)} the analysis time`,
)
if (process.argv[2]) await analyzeFolder(resolve(process.argv[2]))
row(
  'Install size',
  `${size.added.toFixed(1)} MiB on top of Vitest and zod; the tarball is ${size.tarball.toFixed(2)} MiB`,
)
model.close()

async function longRun(steps) {
  model.script = ({ step }) =>
    step < steps
      ? { thinking: `Page ${step} is next.`, calls: [['read', { page: step }]] }
      : 'I have read every page.'
  const tools = [
    {
      name: 'read',
      input: { type: 'object' },
      run: ({ page }) => ({ page, ref: `DOC-${page * 7919}`, words: page * 13 }),
    },
  ]
  const { events, ...run } = await captureTrace({
    input: 'Read it all.',
    model: model.options,
    tools,
    maxTurns: steps,
    budget: { calls: steps },
  })
  const analyze = () => {
    const copy = structuredClone({ ...run, events })
    const start = performance.now()
    quickScore(copy)
    return { ms: performance.now() - start }
  }
  return { bytes: JSON.stringify(events).length, ms: (await medians(51, { analyze })).analyze.ms }
}

async function analyzeFolder(folder) {
  const files = readdirSync(folder).map((name) => join(folder, name))
  const tenfold = join(ROOT, 'tenfold.jsonl')
  for (let copy = 0; copy < 10; copy++) for (const file of files) appendFileSync(tenfold, readFileSync(file))
  const megabytes = statSync(tenfold).size / 1e7
  const { once, ten } = await medians(3, {
    once: () => measure('', [CLI, 'analyze', ...files, '--json']),
    // The heap is capped, so this fails unless the traces are let go as they are read.
    ten: () => measure('', ['--max-old-space-size=96', CLI, 'analyze', tenfold, '--json']),
  })
  row(
    `\`analyze\` on ${Math.round(megabytes)} MB`,
    `${(megabytes / once.wall).toFixed(1)} MB/s; ${Math.round(once.memory)} MiB. On ten times as much, in a 96 MiB heap: ${((megabytes * 10) / ten.wall).toFixed(1)} MB/s; ${Math.round(ten.memory)} MiB`,
  )
}
