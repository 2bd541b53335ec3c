import { PATTERN_NAMES, type PatternName } from '../analysis/patterns.ts'
import type { Analysis } from '../analysis/types.ts'
import { auroc } from '../stats/auroc.ts'
import { wilson } from '../stats/basic.ts'
import type { Labels } from './labels.ts'
import type { FindingRates, PatternAccuracy, Rate, RatesByOutcome, SourceAccuracy } from './types.ts'

/** A labelled trace, with its analysis by one source: the rules, the judge or both. */
export interface Sample {
  id: string
  where: string
  labels: Labels
  /** The trace's length, in messages. */
  length: number
  /** Undefined when the judge gave no verdict. */
  analysis: Analysis | undefined
}

type Analyzed = Sample & { analysis: Analysis }

const isAnalyzed = (sample: Sample): sample is Analyzed => sample.analysis !== undefined

export function accuracyOf(samples: Sample[], threshold: number): SourceAccuracy {
  const patterns = PATTERN_NAMES.map((name) => [name, patternAccuracy(samples, name)] as const)
  const clean = assessed(samples).filter(({ labels }) => labels.isClean)
  return {
    patterns: Object.fromEntries(patterns.filter(([, { positives, negatives }]) => positives + negatives)),
    cleanBelowThreshold: rateOf(clean, ({ score }) => score < threshold),
    outcomes: samples.some(({ labels }) => labels.outcome) ? outcomesOf(samples) : null,
  }
}

/** The samples on which `pattern` was assessed, or if none is given, any pattern. */
export function assessed(samples: Sample[], pattern?: PatternName): Analyzed[] {
  const names = pattern ? [pattern] : PATTERN_NAMES
  return samples.filter(isAnalyzed).filter(({ analysis }) => names.some((name) => !analysis.unassessed[name]))
}

function patternAccuracy(samples: Sample[], name: PatternName): PatternAccuracy {
  const positives = samples.filter(({ labels }) => labels.present.some(({ pattern }) => pattern === name))
  const negatives = samples.filter(({ labels }) => labels.absent.includes(name))
  const [recall, falseAlarms] = [patternRate(positives, name), patternRate(negatives, name)]
  return {
    positives: positives.length,
    negatives: negatives.length,
    leftOut: samples.length - positives.length - negatives.length,
    unassessed: {
      positives: positives.length - recall.total,
      negatives: negatives.length - falseAlarms.total,
    },
    recall,
    falseAlarms,
  }
}

function outcomesOf(samples: Sample[]): RatesByOutcome {
  const successes = samples.filter(({ labels }) => labels.outcome === 'success')
  const failures = samples.filter(({ labels }) => labels.outcome === 'failure')
  const [good, bad] = [assessed(successes), assessed(failures)]
  const score = ({ analysis }: Analyzed): number => analysis.score
  const length = (sample: Analyzed): number => sample.length
  return {
    successes: findingRates(successes),
    failures: findingRates(failures),
    auroc:
      good.length && bad.length
        ? { score: auroc(good.map(score), bad.map(score)), length: auroc(bad.map(length), good.map(length)) }
        : null,
  }
}

function findingRates(samples: Sample[]): FindingRates {
  const patterns = PATTERN_NAMES.map((name) => [name, patternRate(samples, name)])
  return {
    traces: samples.length,
    anyFinding: rateOf(assessed(samples), ({ findings }) => findings.length > 0),
    severeFinding: rateOf(assessed(samples), ({ findings }) =>
      findings.some(({ severity }) => severity === 'high' || severity === 'critical'),
    ),
    patterns: Object.fromEntries(patterns),
  }
}

function patternRate(samples: Sample[], name: PatternName): Rate {
  return rateOf(assessed(samples, name), ({ findings }) => findings.some(({ pattern }) => pattern === name))
}

function rateOf(samples: Analyzed[], isCounted: (analysis: Analysis) => boolean): Rate {
  const [count, total] = [samples.filter(({ analysis }) => isCounted(analysis)).length, samples.length]
  if (!total) return { count, total, rate: null, low: null, high: null }
  return { count, total, rate: count / total, ...wilson(count, total) }
}
