import { answerIn } from '../../trace/thinking-tags.ts'
import { TracegateError } from '../../util/errors.ts'
import { checkOptions, is, type Rule } from '../../util/options.ts'
import type { FunctionScorer, ScorerContext } from './types.ts'

/** What every scorer of `tracegate/scorers` takes. */
export interface ScorerOptions {
  /** Its name in `analysis.scores` and in reports. Give one to use the same scorer twice. */
  name?: string
  /** The lowest score that passes, out of 100. With 0, the scorer only measures. */
  threshold?: number
}

/** A score out of 100, and the reason for any lost points. */
export interface ScoreWithReason {
  score: number
  reason?: string
}

export function checkScorerOptions(
  kind: string,
  options: ScorerOptions,
  rules: Record<string, Rule> = {},
): void {
  checkOptions(`${kind}()`, options, { name: is.text, threshold: is.score, ...rules })
  checkScale(`${kind}()`, options.threshold)
}

/** Rejects a threshold on the 0 to 1 scale of other libraries, which would let nearly everything pass. */
function checkScale(where: string, threshold = 0): void {
  if (threshold === 0 || threshold > 1) return
  throw new TracegateError(
    'config',
    `${where}: "threshold" is out of 100, so ${threshold} would pass nearly anything. Write ${Math.round(threshold * 100)}.`,
  )
}

/** Whether a task has an `expected`. Blank text, as from an empty dataset cell, counts as none. */
export function isGiven(expected: unknown): boolean {
  return typeof expected === 'string' ? expected.trim() !== '' : expected !== undefined && expected !== null
}

export function checkExpected(name: string, expected: unknown): void {
  if (isGiven(expected)) return
  throw new TracegateError(
    'config',
    `The scorer "${name}" compares the answer with "expected", and this task has none. Add "expected" to the task, or move the task to an eval without that scorer.`,
  )
}

/** Rounds down, so that nearly right never reaches 100. */
export function percent(share: number): number {
  return Math.floor(Number((share * 10_000).toPrecision(12))) / 100
}

export function comparingScorer(
  kind: string,
  { name = kind, threshold = 100 }: ScorerOptions,
  compare: (context: ScorerContext) => ScoreWithReason,
): FunctionScorer {
  const compared = (context: ScorerContext): ScoreWithReason =>
    compare({ ...context, trace: { ...context.trace, output: answerIn(context.trace, context.expected) } })
  return {
    name,
    threshold,
    score(context) {
      checkExpected(name, context.expected)
      return compared(context).score
    },
    explain: (context) => compared(context).reason,
  }
}
