import type { Run } from '../trace/view.ts'
import { messageOf, TracegateError } from '../util/errors.ts'
import { isObject, textOf, toJson } from '../util/json.ts'
import { checkOptions, is, type Rule } from '../util/options.ts'
import { oneLine } from '../util/text.ts'
import type { FunctionPattern, FunctionScorer, Ignore, PatternMatch } from './options.ts'
import { locate, passagesOf } from './passages.ts'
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
      // Words that are not in the trace are no evidence, but they still say what was found.
      description: description ?? ((!evidence && quote) || `The run matches ${name}.`),
      suggestion,
      source: 'rule',
      evidence: evidence ? [evidence] : [],
    }
  })
}

function matchesOf(run: Run, pattern: FunctionPattern): PatternMatch[] {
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

export async function runScorer(scorer: FunctionScorer, trace: Trace, expected: unknown): Promise<number> {
  const where = `The scorer "${scorer.name}"`
  let score: number
  try {
    score = await scorer.score({ trace, expected })
  } catch (error) {
    throw threw(where, error)
  }
  if (is.score.accepts(score)) return score
  throw new TracegateError('config', `${where} returned ${shown(score)}. Return ${is.score.expects}.`)
}

export function isIgnored({ pattern, evidence }: Finding, ignore: Ignore[]): boolean {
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
