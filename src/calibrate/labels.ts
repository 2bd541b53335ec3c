import { distance } from 'fastest-levenshtein'
import { PATTERN_NAMES, type PatternName } from '../analysis/patterns.ts'
import { readYesNo } from '../dataset/rows.ts'
import { TracegateError } from '../util/errors.ts'
import { asString, isObject, type Json, type JsonObject, textOf, tryParseJson } from '../util/json.ts'
import { didYouMean } from '../util/options.ts'
import { looseKey, oneLine } from '../util/text.ts'

/** One label of a pattern, with its place if the labeller gave one. */
export interface PatternLabel {
  pattern: PatternName
  quote?: string
  messageIndex?: number
  sourceLabel?: string
}

/** What a trace's labels say, whichever form they were written in. */
export interface Labels {
  present: PatternLabel[]
  absent: PatternName[]
  outcome?: 'success' | 'failure'
  /** Nothing at all was marked as wrong. */
  isClean: boolean
}

export const LABEL_FIELDS: string[] = ['patterns', 'covers', 'unmapped', 'outcome', ...PATTERN_NAMES]
const NOTHING = /^(?:none|clean)$/i
const SUCCESS = /^(?:success|pass(?:ed)?)$/i
const FAILURE = /^fail(?:ure|ed)?$/i

/** Undefined if the trace has not been labelled. `where` names the labels in errors. */
export function readLabels(value: Json | undefined, where: string): Labels | undefined {
  const fields = isObject(value) ? knownFields(value, where) : isBlank(value) ? {} : { patterns: value }
  if (!Object.keys(fields).length) return undefined

  const listed = listOf(fields.patterns).map((item) => readListed(item, where))
  const present = listed.flatMap(({ mark, isLoose }) => (isLoose ? [] : mark))
  const hasUnmapped = listOf(fields.unmapped).length > 0
  // A `patterns` list means that the unlisted patterns are absent.
  // A true or false field covers only its own pattern.
  const covers = fields.covers ?? (fields.patterns === undefined ? [] : PATTERN_NAMES)
  const covered = listOf(covers).map((name) => patternNamed(name, where))

  const absent = PATTERN_NAMES.filter((pattern) => {
    const isListed = listed.some(({ mark }) => mark.pattern === pattern)
    if (fields[pattern] === undefined) return covered.includes(pattern) && !isListed && !hasUnmapped
    const isPresent = readYesNo(fields[pattern])
    if (isPresent === undefined) throw wrongValue(where, pattern, fields[pattern], 'true or false')
    if (isListed && !isPresent)
      throw new TracegateError('input', `${where}: ${pattern} is both listed and false. Remove one.`)
    if (isPresent && !isListed) present.push({ pattern })
    return !isPresent
  })

  const outcome = readOutcome(fields.outcome, where)
  const hasBadMessages = isObject(value) && listOf(value.badMessages).length > 0
  const isMarked = listed.length > 0 || present.length > 0 || hasUnmapped || hasBadMessages
  const isClean = !isMarked && (outcome ? outcome === 'success' : absent.length > 0)
  return { present, absent, outcome, isClean }
}

/** The name that `key` matches, ignoring case and punctuation. Throws if `key` looks like a typo of one. */
export function fieldNamed(key: string, names: string[], where: string): string | undefined {
  const known = names.find((name) => looseKey(name) === looseKey(key))
  if (known) return known
  const meant = names.find((name) => distance(looseKey(name), looseKey(key)) <= Math.floor(name.length / 5))
  if (!meant) return undefined
  throw new TracegateError(
    'input',
    `${where}: "${oneLine(key, 60)}" is not a known field. Did you mean "${meant}"? If not, rename it.`,
  )
}

export const isBlank = (value: Json | undefined): boolean =>
  value === undefined || value === null || (typeof value === 'string' && !value.trim())

/**
 * The known fields that are filled in, under their standard names.
 * Others are the labeller's notes, and are dropped.
 */
function knownFields(labels: JsonObject, where: string): JsonObject {
  const fields: JsonObject = {}
  for (const [key, value] of Object.entries(labels)) {
    const name = fieldNamed(key, LABEL_FIELDS, where)
    if (!name && typeof value === 'boolean' && !('patterns' in labels)) throw unknownPattern(key, where)
    if (name && !isBlank(value)) fields[name] = value
  }
  return fields
}

/** A value as a list. A table's cell holds a list as JSON, or as names between separators. */
function listOf(value: Json | undefined): Json[] {
  if (typeof value !== 'string') return value === undefined || value === null ? [] : [value].flat()
  const parsed = tryParseJson(value)
  if (Array.isArray(parsed)) return parsed
  return NOTHING.test(value.trim()) ? [] : value.split(/[,;|\n]/).filter((name) => name.trim())
}

function readListed(item: Json, where: string): { mark: PatternLabel; isLoose: boolean } {
  if (!isObject(item)) return { mark: { pattern: patternNamed(item, where) }, isLoose: false }
  const { type, fit, quote, messageIndex, sourceLabel } = item
  if (type === undefined)
    throw new TracegateError('input', `${where}: a label needs a "type", as in { "type": "hallucination" }.`)
  if (!isBlank(fit) && fit !== 'close' && fit !== 'loose')
    throw wrongValue(where, 'fit', fit, '"close" or "loose"')
  const mark: PatternLabel = {
    pattern: patternNamed(type, where),
    quote: asString(quote) || undefined,
    messageIndex: typeof messageIndex === 'number' ? messageIndex : undefined,
    sourceLabel: asString(sourceLabel) || undefined,
  }
  return { mark, isLoose: fit === 'loose' }
}

function patternNamed(value: Json, where: string): PatternName {
  const pattern = PATTERN_NAMES.find((name) => looseKey(name) === looseKey(textOf(value)))
  if (pattern) return pattern
  throw unknownPattern(textOf(value), where)
}

function readOutcome(value: Json | undefined, where: string): Labels['outcome'] {
  if (value === undefined) return undefined
  const text = textOf(value).trim()
  if (SUCCESS.test(text) || readYesNo(text)) return 'success'
  if (FAILURE.test(text) || readYesNo(text) === false) return 'failure'
  throw wrongValue(where, 'outcome', value, '"success" or "failure"')
}

function unknownPattern(name: string, where: string): TracegateError {
  const shown = oneLine(name, 60)
  return new TracegateError(
    'input',
    `${where}: there is no pattern "${shown}". ${didYouMean(shown, PATTERN_NAMES)} A clean trace is labelled [] or "none", and other faults go in "unmapped".`,
  )
}

function wrongValue(where: string, field: string, value: Json | undefined, wanted: string): TracegateError {
  return new TracegateError(
    'input',
    `${where}: "${field}" must be ${wanted}, not ${oneLine(JSON.stringify(value), 60)}.`,
  )
}
