export { type ContainsOptions, contains } from '../analysis/scorers/contains.ts'
export { type ExactOptions, exact } from '../analysis/scorers/exact.ts'
export type { ScorerOptions } from '../analysis/scorers/factory.ts'
