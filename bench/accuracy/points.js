// Fits what each pattern costs in the score, so that the points lost follow the log-odds that a task failed.
import { fitLogistic } from './logistic.js'
import { rules } from './rules.js'

const POINTS_PER_LOGIT = 15
/** How many runs' worth of evidence it takes to move a weight from its severity's. */
const PRIOR_STRENGTH = 3
const MOST_POINTS = 60

function inputsOf({ record, signals }, lines) {
  const inputs = new Map([[`${record.set} set`, 1]])
  const counted = new Map()
  for (const { pattern, confidence } of signals.toSorted((a, b) => b.confidence - a.confidence)) {
    if (confidence < rules.HINT_CONFIDENCE) continue
    const name = `${pattern} ${confidence >= (lines[pattern] ?? rules.LEAST_LINE) ? 'finding' : 'hint'}`
    const repeats = counted.get(pattern) ?? 0
    counted.set(pattern, repeats + 1)
    inputs.set(name, (inputs.get(name) ?? 0) + confidence * rules.REPEAT_WEIGHT ** repeats)
  }
  return [...inputs]
}

export function fitPoints(observations, lines) {
  const usual = (pattern, kind) =>
    rules.SEVERITY_POINTS[rules.USUAL_SEVERITY[pattern]] * (kind === 'hint' ? rules.HINT_WEIGHT : 1)
  // Where the outcome is only a pattern's label under another name, it says nothing of what the pattern costs.
  const examples = observations
    .filter(({ record, run }) => record.labels.outcome && run.toolCalls.length)
    .map((observation) => ({
      inputs: inputsOf(observation, lines),
      label: Number(observation.record.labels.outcome === 'failure'),
      weight: 1,
    }))
  const weights = fitLogistic(examples, (column) => {
    const [pattern, kind] = column.split(' ')
    if (kind === 'set') return { strength: 0.01 }
    const mean = usual(pattern, kind) / POINTS_PER_LOGIT
    // A fault that seldom sinks a task is still a fault, so a finding never costs less than its severity says.
    // A hint may be wrong, so it never costs more than half of that.
    const bounds =
      kind === 'finding'
        ? { least: mean, most: MOST_POINTS / POINTS_PER_LOGIT }
        : { least: 0, most: usual(pattern, 'finding') / 2 / POINTS_PER_LOGIT }
    return { mean, strength: PRIOR_STRENGTH, ...bounds }
  })
  const pointsOf = (pattern, kind) =>
    Math.round(
      weights.has(`${pattern} ${kind}`)
        ? weights.get(`${pattern} ${kind}`) * POINTS_PER_LOGIT
        : usual(pattern, kind),
    )
  return Object.fromEntries(
    rules.PATTERN_NAMES.map((pattern) => [
      pattern,
      { finding: pointsOf(pattern, 'finding'), hint: pointsOf(pattern, 'hint') },
    ]),
  )
}
