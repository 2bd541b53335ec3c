import type { Run } from '../trace/view.ts'
import { isTracegateError, messageOf, TracegateError } from '../util/errors.ts'
import { asString, isObject, textOf, toJson } from '../util/json.ts'
import { checkOptions, is, type Rule } from '../util/options.ts'
import { oneLine } from '../util/text.ts'
import type { FunctionPattern, Ignore, PatternMatch } from './options.ts'
import { locate, passagesOf } from './passages.ts'
import { percent, type ScoreWithReason } from './scorers/factory.ts'
import type { AutoevalsResult, FunctionScorer } from './scorers/types.ts'
import type { Finding, Trace } from './types.ts'

const MATCH_RULES: Record<string, Rule> = {
  quote: is.string,
  step: is.count,
  description: is.string,
  confidence: is.fraction,
}

export function detectCustom(run: Run, pattern: FunctionPattern): Finding[] {
  const { name, severity = 'medium', suggestion = `Tell the agent to avoid ${name}.` } = pattern
  const matches = matchesOf(run, pattern)
  const passages = matches.length ? passagesOf(run) : []
  return matches.map(({ quote = '', step, description, confidence = 1 }): Finding => {
    const evidence = locate(passages, quote, step)
    return {
      pattern: name,
      severity,
      confidence,
      // A quote that is not in the trace cannot be evidence, so it serves as the description.
      description: description ?? ((!evidence && quote) || `The run matches ${name}.`),
      suggestion,
      source: 'rule',
      evidence: evidence ? [evidence] : [],
    }
  })
}

export function matchesOf(run: Run, pattern: FunctionPattern): PatternMatch[] {
  const where = `The pattern "${pattern.name}"`
  let detected: ReturnType<FunctionPattern['detect']>
  try {
    detected = pattern.detect(run)
  } catch (error) {
    throw threw(where, error)
  }
  if (detected instanceof Promise) {
    detected.catch(() => {})
    throw new TracegateError(
      'config',
      `${where} returned a promise. Make "detect" synchronous, or use a scorer.`,
    )
  }
  return [detected].flat().flatMap((match): PatternMatch[] => {
    if (!match) return []
    if (match === true) return [{}]
    if (typeof match === 'string') return [{ quote: match }]
    if (!isObject(match))
      throw new TracegateError(
        'config',
        `${where} returned ${shown(match)}. Return a quote, a match or nothing.`,
      )
    checkOptions(`A match of the pattern "${pattern.name}"`, match, MATCH_RULES)
    return [match]
  })
}

/** The score is absent if a scorer with no threshold declined to give one. */
export async function runScorer(
  scorer: FunctionScorer,
  trace: Trace,
  expected: unknown,
): Promise<Partial<ScoreWithReason>> {
  const where = `The scorer "${scorer.name}"`
  let result: number | AutoevalsResult
  try {
    result = await scorer.score({ trace, expected })
    if (typeof result === 'number' && is.score.accepts(result))
      return { score: result, reason: result < 100 ? scorer.explain?.({ trace, expected }) : undefined }
  } catch (error) {
    throw isTracegateError(error, 'config') ? error : threw(where, error)
  }
  if (typeof result === 'object' && result) {
    const { score, metadata, error } = result
    if (error) throw threw(where, error)
    if (score === null && !scorer.threshold) return {}
    if (score === null)
      throw new TracegateError(
        'config',
        `${where} gave no score, so its threshold cannot be checked. Check that the task has the fields that the scorer needs, such as "expected".`,
      )
    if (is.fraction.accepts(score)) return { score: percent(score), reason: asString(metadata?.rationale) }
  }
  throw new TracegateError('config', `${where} returned ${shown(result)}. Return ${is.score.expects}.`)
}

export function isIgnored({ pattern, evidence }: Finding, ignore: readonly Ignore[]): boolean {
  const quotes = (wanted: string | RegExp): boolean =>
    evidence.some(({ quote }) =>
      typeof wanted === 'string' ? quote.includes(wanted) : quote.search(wanted) >= 0,
    )
  return ignore.some(
    (entry) => entry.pattern === pattern && (entry.quote === undefined || quotes(entry.quote)),
  )
}

function shown(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(oneLine(value, 60))
  return value === undefined ? 'nothing' : oneLine(textOf(toJson(value)), 60)
}

function threw(where: string, cause: unknown): TracegateError {
  return Object.assign(new TracegateError('config', `${where} threw: ${messageOf(cause)}`), { cause })
}
