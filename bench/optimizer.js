import { CASES, simulate } from './simulate.js'

const RUNS = Number(process.argv[2] ?? 1000)
// The thresholds were set on seeds below four million.
const FIRST_SEED = Number(process.argv[3] ?? 4_000_000)
const percent = (share) => `${(share * 100).toFixed(1)}%`

console.log(`${RUNS} runs of each case with default settings, from seed ${FIRST_SEED}.\n`)
console.log(
  '| The new prompt | Tasks | Accepted | "Keep the best score" | Runs: mean, most |\n|---|---|---|---|---|',
)
for (const example of CASES) {
  const { scenario, tasks, smallEdits, atLeast = 0, atMost = 1, meanRuns = Infinity } = example
  const { accepted, naive, meanEvaluations, mostEvaluations } = await simulate(example, RUNS, FIRST_SEED)
  console.log(
    `| ${scenario}${smallEdits ? ' †' : ''} | ${tasks} | ${percent(accepted)} | ${percent(naive)} | ${Math.round(meanEvaluations)}, ${mostEvaluations} |`,
  )
  if (accepted < atLeast || accepted > atMost || meanEvaluations > meanRuns) {
    console.error(`That misses its target: ${JSON.stringify(example)}`)
    process.exitCode = 1
  }
}
