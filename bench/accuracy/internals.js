// What the fit needs of the source. The package does not export it.
export { confidenceOf, HINT_CONFIDENCE, LEAST_LINE } from '../../src/analysis/fitted/model.ts'
export { PATTERN_NAMES, USUAL_SEVERITY } from '../../src/analysis/patterns.ts'
export { signalsIn } from '../../src/analysis/rules.ts'
export { HINT_WEIGHT, REPEAT_WEIGHT, SEVERITY_POINTS } from '../../src/analysis/score.ts'
export { doubtsIn } from '../../src/analysis/support/doubts.ts'
export { runsOf } from '../../src/import/read-traces.ts'
