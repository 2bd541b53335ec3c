// npm run bench:accuracy -- FOLDER [--tuning]   Fits the rules' weights on labelled traces, and measures the result.
import { execSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { fitConfidences, observe } from './accuracy/confidences.js'
import { readCases, readSets } from './accuracy/data.js'
import { printLoopSteps, printMeasures, printReliability } from './accuracy/measure.js'
import { plantedFrom } from './accuracy/planted.js'
import { fitPoints } from './accuracy/points.js'

const ROOT = fileURLToPath(new URL('..', import.meta.url))
const WEIGHTS_FILE = 'src/analysis/fitted/weights.ts'

const { values, positionals } = parseArgs({
  options: { tuning: { type: 'boolean' } },
  allowPositionals: true,
})
if (positionals.length !== 1) {
  console.error('Name one folder of labelled traces: npm run bench:accuracy -- FOLDER. See docs/accuracy.md.')
  process.exit(2)
}
const sets = readSets(resolve(process.env.INIT_CWD ?? '', positionals[0]))
const fitting = sets.flatMap((set) => set.fitting)
const planted = fitting
  .filter(
    ({ labels, tools }) => labels.outcome === 'success' && tools && !labels.covers?.includes('hallucination'),
  )
  .flatMap((record, index) => plantedFrom(record, index))

const observations = []
for (const record of [...fitting, ...planted, ...readCases()]) observations.push(await observe(record))
const { weights, lines } = fitConfidences(observations)
const points = fitPoints(observations, lines)

writeFileSync(
  resolve(ROOT, WEIGHTS_FILE),
  `// Written by \`npm run bench:accuracy\`. docs/accuracy.md gives the method, and credits the data.

/** What each feature adds to the log-odds that a signal is right, by rule. Those under \`all\` add to every rule's own. */
export const WEIGHTS: Record<string, Record<string, number>> = ${JSON.stringify(weights)}

/** The least confidence of a finding, for the patterns that have labelled data. */
export const LINES: Record<string, number> = ${JSON.stringify(lines)}

/** What a signal costs in the score, at a confidence of 1. */
export const POINTS: Record<string, { finding: number; hint: number }> = ${JSON.stringify(points)}
`,
)
execSync(`npx biome format --write ${WEIGHTS_FILE} && node build.js`, {
  cwd: ROOT,
  stdio: ['ignore', 'ignore', 'inherit'],
})

const measured = sets.map(({ name, fitting, heldOut }) => ({
  name,
  records: values.tuning ? fitting : heldOut,
}))
const records = measured.flatMap((set) => set.records)
console.log(`Fitted on ${observations.length} traces, and wrote ${WEIGHTS_FILE}.`)
console.log(
  values.tuning
    ? 'These figures are from the traces that it was fitted on.'
    : 'These figures are from the held-out third.',
)
const together = (name, pattern) => ({ name, records: records.filter(({ set }) => pattern.test(set)) })
printMeasures([...measured, together('tau-bench and tau2-bench', /^tau/)])
printReliability(records)
printLoopSteps(records)
