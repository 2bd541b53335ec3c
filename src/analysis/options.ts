import { defaultAutoevalsToOpenAI } from '../providers/autoevals-endpoint.ts'
import type { Run } from '../trace/view.ts'
import { TracegateError } from '../util/errors.ts'
import { checkOptions, didYouMean, is, type Rule } from '../util/options.ts'
import { DIAGNOSTIC_NAMES, type DiagnosticLimits } from './diagnostics.ts'
import { SUB_SCORES } from './judge/verdicts.ts'
import { PATTERN_NAMES } from './patterns.ts'
import { autoeval } from './scorers/autoevals.ts'
import type { FactualScorer, ListedScorer, RubricScorer, Scorer } from './scorers/types.ts'
import { DECIDERS, type DecidedBy, SEVERITIES, type Severity } from './types.ts'

export type * from './scorers/types.ts'

/** One occurrence of a custom pattern. */
export interface PatternMatch {
  /** Words that occur in the trace. */
  quote?: string
  /** Where to look for the quote first. */
  step?: number
  description?: string
  /** From 0 to 1. The default is 1. */
  confidence?: number
}

/** A string is a quote. `true` is a match with no quote. */
type Detected = PatternMatch | string | boolean | null | undefined

interface PatternBase {
  name: string
  /** The default is `medium`. */
  severity?: Severity
  /** What to change in the prompt when the pattern is found. */
  suggestion?: string
}

/** A failure pattern of your own, found by a synchronous function. */
export interface FunctionPattern extends PatternBase {
  detect(trace: Run): Detected | Detected[]
}

/** A failure pattern of your own, found by the judge. */
interface RubricPattern extends PatternBase {
  /** Describes the failure. */
  rubric: string
}

/** A failure pattern of your own. */
export type CustomPattern = FunctionPattern | RubricPattern

/** A known false alarm. */
export interface Ignore {
  pattern: string
  /** Ignores only findings that quote this. Without it, the whole pattern is ignored. */
  quote?: string | RegExp
}

/** What to look for in a run, beyond the built-in rules. */
export interface AnalysisOptions {
  patterns?: CustomPattern[]
  /** Known false alarms. */
  ignore?: readonly Ignore[]
  scorers?: ListedScorer[]
  diagnostics?: DiagnosticLimits
  /**
   * Whose findings count: `'rules'`, `'judge'` or `'both'` (the default). Findings that are left out go in
   * `analysis.advisory`. Your own patterns and scorers always count.
   */
  decidedBy?: DecidedBy
  /** The task's right answer, for the judge and the scorers. */
  expected?: unknown
}

export const ANALYSIS_RULES: Record<string, Rule> = {
  patterns: is.listOf(is.object),
  ignore: is.listOf(is.object),
  scorers: is.listOf(is.either(is.object, is.function)),
  diagnostics: is.object,
  decidedBy: is.oneOf(...DECIDERS),
}

const PATTERN_RULES: Record<string, Rule> = {
  name: is.text,
  severity: is.oneOf(...SEVERITIES),
  suggestion: is.string,
  detect: is.function,
  rubric: is.text,
}
const SCORER_RULES: Record<string, Rule> = {
  name: is.text,
  threshold: is.score,
  score: is.function,
  explain: is.function,
  factual: is.oneOf(true),
  rubric: is.text,
}
const IGNORE_RULES: Record<string, Rule> = { pattern: is.text, quote: is.either(is.text, is.regExp) }

export function hasRubric<Item extends object>(item: Item): item is Extract<Item, { rubric: string }> {
  return 'rubric' in item && item.rubric !== undefined
}

export function isJudged(scorer: ListedScorer): scorer is RubricScorer | FactualScorer {
  return hasRubric(scorer) || 'factual' in scorer
}

/** The scorers, with each bare function as an object. */
export function scorersOf({ scorers = [] }: AnalysisOptions): (Scorer | FactualScorer)[] {
  // Any scorer may call autoevals. Outside an eval file, nothing else sets its endpoint.
  if (scorers.length) defaultAutoevalsToOpenAI()
  return scorers.map((scorer) => (typeof scorer === 'function' ? autoeval(scorer) : scorer))
}

/** Without `custom`, any name passes: the plugin cannot know the patterns of each eval. */
export function checkIgnore(where: string, ignore: readonly Ignore[] = [], custom?: CustomPattern[]): void {
  const names = [...PATTERN_NAMES, ...(custom ?? []).map(({ name }) => name)]
  for (const entry of ignore) {
    checkOptions(`${where}, ignore`, entry, IGNORE_RULES, ['pattern'])
    if (!custom || names.includes(entry.pattern)) continue
    throw new TracegateError(
      'config',
      `${where}, ignore: there is no pattern "${entry.pattern}". ${didYouMean(entry.pattern, names)}`,
    )
  }
}

const FACTORIES = ['exact', 'contains', 'numeric', 'jsonMatch', 'factual']

/** Checks the nested values of options that have already passed `ANALYSIS_RULES`. */
export function checkAnalysisOptions(where: string, options: AnalysisOptions, hasJudge: boolean): void {
  const { patterns = [], scorers = [], ignore = [], diagnostics } = options
  if (options.decidedBy === 'judge' && !hasJudge)
    throw new TracegateError(
      'config',
      `${where} has decidedBy: 'judge', and no judge. Set "judge", or decidedBy: 'rules'.`,
    )
  const patternNames: string[] = [...PATTERN_NAMES]
  const scoreNames: string[] = [...SUB_SCORES]

  const checkItem = (item: CustomPattern | Scorer | FactualScorer, kind: 'pattern' | 'scorer'): void => {
    const [rules, method, taken] =
      kind === 'pattern' ? [PATTERN_RULES, 'detect', patternNames] : [SCORER_RULES, 'score', scoreNames]
    const label = `${where}, ${kind}${typeof item.name === 'string' ? ` "${item.name}"` : ''}`
    checkOptions(label, item, rules, ['name'])
    if ('factual' in item) {
      if (!hasJudge)
        throw new TracegateError('config', `${label} needs a judge, and there is none. Set "judge".`)
    } else if (hasRubric(item) === (Reflect.get(item, method) !== undefined))
      throw new TracegateError('config', `${label} needs either "${method}" or "rubric", and not both.`)
    if (hasRubric(item) && !hasJudge)
      throw new TracegateError('config', `${label} has a rubric, and no judge to read it. Set "judge".`)
    if (taken.includes(item.name))
      throw new TracegateError('config', `${label}: that name is taken. Set a different "name".`)
    taken.push(item.name)
  }
  for (const pattern of patterns) checkItem(pattern, 'pattern')
  // Catches `exact` written for `exact()`.
  // A factory has no required parameter, unlike a user's scorer of the same name.
  const uncalled = scorers.find(
    (scorer) => typeof scorer === 'function' && !scorer.length && FACTORIES.includes(scorer.name),
  )
  if (uncalled)
    throw new TracegateError(
      'config',
      `${where}: ${uncalled.name} is a function that creates a scorer. Call it: ${uncalled.name}().`,
    )
  for (const scorer of scorersOf(options)) checkItem(scorer, 'scorer')

  checkIgnore(where, ignore, patterns)
  if (diagnostics) {
    const limit = is.either(is.positive, is.oneOf(false))
    const rules = Object.fromEntries(DIAGNOSTIC_NAMES.map((name) => [name, limit]))
    checkOptions(`${where}, diagnostics`, diagnostics, rules)
  }
}
