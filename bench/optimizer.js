import { CASES, simulate } from './simulate.js'

const RUNS = Number(process.argv[2] ?? 1000)
// The thresholds were set on seeds below seven million.
const FIRST_SEED = Number(process.argv[3] ?? 7_000_000)
const ONLY = new RegExp(process.argv[4] ?? '')
const percent = (share) => `${(share * 100).toFixed(1)}%`
const row = (...cells) => console.log(`| ${cells.join(' | ')} |`)

async function table(cases, columns, cellsOf) {
  row('The new prompt', ...columns, 'Runs: mean, most')
  console.log(`|${'---|'.repeat(columns.length + 2)}`)
  for (const example of cases.filter(({ scenario }) => ONLY.test(scenario))) {
    const { scenario, smallEdits, adds, atLeast = 0, atMost = 1, meanRuns = Infinity } = example
    const figures = await simulate(example, RUNS, FIRST_SEED)
    const { accepted, meanEvaluations, mostEvaluations } = figures
    row(
      `${scenario}${smallEdits ? ' †' : ''}${adds ? ' ‡' : ''}`,
      ...cellsOf(example, figures),
      `${Math.round(meanEvaluations)}, ${mostEvaluations}`,
    )
    if (accepted < atLeast || accepted > atMost || meanEvaluations > meanRuns) {
      console.error(`That misses its target: ${JSON.stringify(example)}`)
      process.exitCode = 1
    }
  }
  console.log()
}

console.log(`${RUNS} runs of each case with default settings, from seed ${FIRST_SEED}.\n`)
await table(
  CASES.filter(({ victim }) => !victim),
  ['Tasks', 'Accepted', '"Keep the best score"'],
  ({ tasks }, { accepted, naive }) => [tasks, percent(accepted), percent(naive)],
)
await table(
  CASES.filter(({ victim }) => victim),
  ['Rewriter can repair it', 'Loss shown', 'Searched on', 'Ends repaired', 'Ends with the loss'],
  ({ canRepair }, { shown, searched, repaired, accepted }) => [
    canRepair ? 'yes' : 'no',
    ...[shown, searched, repaired, accepted].map(percent),
  ],
)
