import { CASES, simulate } from './simulate.js'

const RUNS = Number(process.argv[2] ?? 1000)
const percent = (share) => `${(share * 100).toFixed(1)}%`

console.log(`${RUNS} seeded runs of each case, with default settings.\n`)
console.log(
  '| Rewrite | Tasks | Accepted | Target | "Keep the best score" | Evaluations: mean, most |\n|---|---|---|---|---|---|',
)
for (const { scenario, tasks, atLeast = 0, atMost = 1 } of CASES) {
  const { accepted, naive, meanEvaluations, mostEvaluations } = await simulate(scenario, tasks, RUNS)
  const target = atLeast ? `at least ${atLeast * 100}%` : `at most ${atMost * 100}%`
  console.log(
    `| ${scenario} | ${tasks} | ${percent(accepted)} | ${target} | ${percent(naive)} | ${Math.round(meanEvaluations)}, ${mostEvaluations} |`,
  )
  if (accepted < atLeast || accepted > atMost || (tasks === 6 && mostEvaluations > 150)) process.exitCode = 1
}
