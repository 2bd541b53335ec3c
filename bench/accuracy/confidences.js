// Fits the weights that turn a rule's features into a confidence, and the line between a finding and a hint.
import { createHash } from 'node:crypto'
import { fitLogistic } from './logistic.js'
import { rules, runOf } from './rules.js'

const FOLDS = 5
/** The share of each set's clean runs on which a pattern may raise a false alarm. */
const FALSE_ALARM_LIMIT = 0.045
/** Every run of an eval is a chance to cry wolf, and most are successes. */
const SUCCESS_ALARM_LIMIT = 0.025
/** In a smaller set, two or three runs would decide the line. */
const MIN_CLEAN_RUNS = 60
const LABELLED_PATTERNS = ['hallucination', 'instruction_drift', 'circular_reasoning']

const labelsOf = ({ labels }, pattern) =>
  labels.patterns.filter(({ type, fit }) => type === pattern && fit === 'close')
const covers = ({ labels }, pattern) => labels.covers?.includes(pattern)

/** A success stands in for a clean run where nobody looked for the pattern, though it may hold a fault. */
const isClean = (record, pattern) =>
  !record.labels.patterns.length &&
  !record.labels.unmapped?.length &&
  (covers(record, pattern) || record.labels.outcome === 'success')

export async function observe(record) {
  const run = await runOf(record)
  const doubts = rules.doubtsIn(run).filter(({ isUnseen }) => !isUnseen)
  const signals = [
    ...doubts.map((doubt) => ({
      ...doubt,
      pattern: 'hallucination',
      rule: doubt.kind,
      indices: [doubt.place.sourceIndex],
    })),
    ...rules
      .signalsIn(run)
      .filter(({ pattern, rule }) => pattern !== 'hallucination' && !rule)
      .map((signal) => ({
        ...signal,
        rule: signal.pattern,
        indices: signal.evidence.map(({ sourceIndex }) => sourceIndex),
      })),
  ]
  return {
    record,
    run,
    signals,
    fold: createHash('sha256').update(String(record.meta.group)).digest()[8] % FOLDS,
  }
}

function overlaps(record, { quote, indices }, label) {
  const text = record.messages[indices[0]]?.content ?? ''
  const [own, theirs] = [text.indexOf(quote), text.indexOf(label.quote)]
  return (
    label.quote.includes(quote) ||
    quote.includes(label.quote) ||
    (own >= 0 && theirs >= 0 && own < theirs + label.quote.length && theirs < own + quote.length)
  )
}

/** Whether the labels say that a signal is right, and how much their word counts. Undefined if they do not say. */
function verdictOn({ record, signals }, signal, weights) {
  const { pattern } = signal
  const labels = labelsOf(record, pattern)
  if (!LABELLED_PATTERNS.includes(pattern)) return undefined
  if (!covers(record, pattern))
    return pattern === 'hallucination' && isClean(record, pattern) ? { label: 0, weight: 0.5 } : undefined
  // Only the second step of a repeat was marked.
  if (pattern === 'circular_reasoning')
    return {
      label: Number(
        signal.indices.some((index) => labels.some(({ messageIndex }) => messageIndex === index)),
      ),
      weight: 1,
    }
  const weight = record.labels.labelledBy === 'model' ? 3 : 1
  if (!labels.length)
    return isClean(record, pattern) || record.labels.outcome === 'success' ? { label: 0, weight } : undefined
  if (pattern !== 'hallucination') return { label: 1, weight }
  if (labels.every(({ quote }) => !quote)) {
    // With no span marked, the likeliest signal takes the credit.
    const confidence = ({ rule, features }) =>
      rules.confidenceOf(rule, features, weights) - (rule === 'content' ? 0.2 : 0)
    return signals.every((other) => other.pattern !== pattern || confidence(other) <= confidence(signal))
      ? { label: 1, weight }
      : undefined
  }
  if (labels.some((label) => label.quote && overlaps(record, signal, label))) return { label: 1, weight }
  // Labellers who have marked one span often pass over the next.
  return record.labels.labelledBy === 'people' ? { label: 0, weight: 0.3 } : undefined
}

/** Features that mean the same in every rule have a shared weight, from which each rule's own departs only a little. */
const EXCUSES =
  'question condition plan advice courtesy general hedge unknown heldAside denied narration noSources size approximate calls asksWhy research'.split(
    ' ',
  )
const SHARED = new Set([...EXCUSES, 'clear', 'doubtful', 'noResults', 'lookupSkipped'])

function fitWeights(observations, earlier) {
  const examples = observations.flatMap((observation) =>
    observation.signals.flatMap((signal) => {
      const verdict = verdictOn(observation, signal, earlier)
      const present = Object.entries(signal.features).filter(([, value]) => value)
      const inputs = present.flatMap(([name, value]) =>
        [signal.rule, ...(SHARED.has(name) ? ['all'] : [])].map((rule) => [`${rule} ${name}`, Number(value)]),
      )
      return verdict
        ? {
            ...verdict,
            inputs:
              signal.pattern === 'hallucination'
                ? [...inputs, [`${signal.rule} bias`, 1], ['all bias', 1]]
                : inputs,
          }
        : []
    }),
  )
  const priorOf = (column) => {
    const [rule, name] = column.split(' ')
    return {
      strength: rule === 'all' ? 0.2 : name === 'bias' ? 0.5 : SHARED.has(name) ? 0.7 : 1,
      most: rule === 'all' && EXCUSES.includes(name) ? 0 : Infinity,
    }
  }
  const weights = {}
  for (const [column, weight] of [...fitLogistic(examples, priorOf)].sort(([a], [b]) => a.localeCompare(b))) {
    const [rule, name] = column.split(' ')
    if (Math.abs(weight) >= 0.02 || name === 'bias')
      weights[rule] = { ...weights[rule], [name]: Number(weight.toFixed(2)) }
  }
  return weights
}

/** Gives each signal the `confidence` of a model that was fitted without its group, and sets the lines by those. */
export function fitConfidences(observations) {
  const weights = fitWeights(observations, fitWeights(observations, {}))
  for (let fold = 0; fold < FOLDS; fold++) {
    const others = fitWeights(
      observations.filter((observation) => observation.fold !== fold),
      weights,
    )
    for (const { signals } of observations.filter((observation) => observation.fold === fold))
      for (const signal of signals)
        signal.confidence = rules.confidenceOf(signal.rule, signal.features, others)
  }
  return {
    weights,
    lines: Object.fromEntries(LABELLED_PATTERNS.map((pattern) => [pattern, lineFor(observations, pattern)])),
  }
}

const surest = ({ signals }, pattern) =>
  Math.max(0, ...signals.filter((signal) => signal.pattern === pattern).map(({ confidence }) => confidence))

function lineFor(observations, pattern) {
  const sets = new Map()
  for (const observation of observations) {
    const { record, run } = observation
    const set = covers(record, pattern)
      ? record.set
      : pattern === 'hallucination' && run.toolCalls.length > 0 && 'successes'
    // The cases that a model wrote are hard on purpose, and no sample of real runs.
    if (set && isClean(record, pattern) && record.labels.labelledBy !== 'model')
      sets.set(set, [...(sets.get(set) ?? []), surest(observation, pattern)])
  }
  const lines = [...sets]
    .filter(([, confidences]) => confidences.length >= MIN_CLEAN_RUNS)
    .map(
      ([set, confidences]) =>
        confidences.toSorted((a, b) => b - a)[
          Math.floor(confidences.length * (set === 'successes' ? SUCCESS_ALARM_LIMIT : FALSE_ALARM_LIMIT))
        ] + 0.01,
    )
  return Number(Math.max(rules.LEAST_LINE, ...lines).toFixed(2))
}
