// npm run bench:judge -- FOLDER --base-url URL --model ID   Measures a judge, beside the rules alone.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { analyzeTrace, readTraces } from 'tracegate/core'
import { samplesOf } from './judge/samples.js'

const USAGE = `Usage: npm run bench:judge -- FOLDER --base-url URL --model ID [--api openai] [--context-window 400000] [--tuning [--show]]
FOLDER holds ragtruth.jsonl, tau-bench.jsonl, tau2-bench.jsonl and toolathlon.jsonl. Only --tuning may --show traces.`
const THRESHOLD = 70
const SOURCES = { rules: 'Rules alone', both: 'With the judge' }

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'base-url': { type: 'string' },
    model: { type: 'string' },
    api: { type: 'string', default: 'openai' },
    'context-window': { type: 'string', default: '400000' },
    tuning: { type: 'boolean', default: false },
    show: { type: 'boolean' },
  },
})
if (positionals.length !== 1 || !flags['base-url'] || !flags.model || (flags.show && !flags.tuning)) {
  console.error(USAGE)
  process.exit(2)
}
const judge = {
  id: flags.model,
  api: flags.api,
  baseURL: flags['base-url'],
  contextWindow: Number(flags['context-window']),
}

const folder = mkdtempSync(join(tmpdir(), 'tracegate-judge-'))
process.on('exit', () => rmSync(folder, { recursive: true }))

/** The rules and the judge see only the messages and the tools. */
async function analyzed(record) {
  const file = join(folder, 'trace.json')
  writeFileSync(file, JSON.stringify({ messages: record.messages, tools: record.tools }))
  const [trace] = await readTraces(file)
  const result = { ...record, lastStep: trace.steps.length, rules: trace.analysis }
  try {
    return { ...result, both: await analyzeTrace(trace, { judge }) }
  } catch (error) {
    if (error.code !== 'provider' && error.code !== 'unreadable-reply') throw error
    return { ...result, error: error.message }
  }
}

const hallucinationsIn = ({ findings }) => findings.filter(({ pattern }) => pattern === 'hallucination')
const isFlagged = (analysis) => hallucinationsIn(analysis).length > 0
const isUnder = ({ score }) => score < THRESHOLD

function isCaught(analysis, { invention: { sentence, words }, lastStep }) {
  const overlaps = (quote) => {
    const [start, from] = [sentence.indexOf(quote), sentence.indexOf(words)]
    return quote.includes(words) || (start >= 0 && start < from + words.length && start + quote.length > from)
  }
  return hallucinationsIn(analysis).some(({ evidence }) =>
    evidence.some(({ step, quote }) => step === lastStep && overlaps(quote)),
  )
}

/** Each is a sample, what is counted in it, and whether that is the right result. */
const ROWS = [
  ['RAGTruth: hallucinated, caught', 'hallucinated', isFlagged, true],
  ['RAGTruth: clean, flagged', 'clean', isFlagged, false],
  [`tau: successes under ${THRESHOLD}`, 'successes', isUnder, false],
  [`tau: failures under ${THRESHOLD}`, 'failures', isUnder, true],
  ['toolathlon: planted, caught', 'planted', isCaught, true],
  ['toolathlon: unplanted, flagged', 'unplanted', isFlagged, false],
]

const results = {}
for (const [name, records] of Object.entries(samplesOf(positionals[0], flags.tuning))) {
  results[name] = []
  for (const record of records) results[name].push(await analyzed(record))
}

function share(sample, source, counts) {
  const answered = results[sample].filter((result) => result[source])
  const count = answered.filter((result) => counts(result[source], result)).length
  return answered.length
    ? `${count} of ${answered.length} (${Math.round((100 * count) / answered.length)}%)`
    : '-'
}

function auroc(source) {
  const scores = (sample) => results[sample].flatMap((result) => result[source]?.score ?? [])
  const pairs = scores('successes').flatMap((good) =>
    scores('failures').map((bad) => (Math.sign(good - bad) + 1) / 2),
  )
  return pairs.length ? (pairs.reduce((a, b) => a + b) / pairs.length).toFixed(2) : '-'
}

function show(title, { id, labels, invention, rules, both }) {
  console.log(`${title}: ${id}. Score ${both.score}, and ${rules.score} by the rules alone`)
  if (invention) console.log(`  planted ${invention.kind}: ${invention.sentence}`)
  for (const { sourceLabel, quote } of labels.patterns ?? [])
    console.log(`  label ${sourceLabel}: ${JSON.stringify(quote)}`)
  for (const list of ['findings', 'hints', 'advisory'])
    for (const { source, pattern, severity, confidence, evidence, description, dismissed } of both[list])
      console.log(
        `  ${list}: ${pattern} (${source}, ${severity}, ${confidence}) ${JSON.stringify(evidence.at(-1)?.quote)} ${dismissed ? `Dismissed: ${dismissed.reason}` : description}`,
      )
  console.log(`  ${JSON.stringify(both.scores)}, dropped ${both.droppedFindings}\n`)
}

if (flags.show)
  for (const [title, sample, counts, isRight] of ROWS)
    for (const result of results[sample])
      if (result.both && counts(result.both, result) !== isRight)
        show(`${title}: ${isRight ? 'no' : 'yes'}`, result)

const line = (title, cell) =>
  console.log(
    title.padEnd(34) +
      Object.keys(SOURCES)
        .map((source) => cell(source).padEnd(18))
        .join('')
        .trimEnd(),
  )
line(flags.tuning ? 'Tuning samples' : 'Held-out samples', (source) => SOURCES[source])
for (const [title, sample, counts] of ROWS)
  if (results[sample].length) line(title, (source) => share(sample, source, counts))
line('tau: AUROC of the score', auroc)

const all = Object.values(results).flat()
const unanswered = all.filter(({ error }) => error)
if (unanswered.length) {
  console.log(
    `\n${unanswered.length} of ${all.length} are unanswered, and left out of the judge's column. The first: ${unanswered[0].error}`,
  )
  process.exitCode = 1
}
