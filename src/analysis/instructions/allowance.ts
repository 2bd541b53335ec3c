import { has, is, type Lexeme } from './lexemes.ts'

/** How many of something an instruction allows. */
export interface AllowedCount {
  min: number
  max: number
  /** `bare` has no word such as "at most" or "exactly". */
  kind: 'bounded' | 'bare' | 'rough'
  /** The index of its first lexeme. `to` is the index after its last number. */
  from: number
  to: number
}

/** The lowest and highest result among the reasonable ways to count something. */
export type Count = [low: number, high: number]

const BOUND_REACH = 3

export function allowancesIn(lexemes: Lexeme[]): AllowedCount[] {
  const allowances: AllowedCount[] = []
  for (let index = 0; index < lexemes.length; index++) {
    if (lexemes[index]?.number === undefined) continue
    const allowance = allowanceAt(lexemes, index)
    allowances.push(allowance)
    index = allowance.to - 1
  }
  return allowances
}

/** Joins number words, as in "two hundred" and "twenty-five". */
function numberAt(lexemes: Lexeme[], from: number): [value: number, to: number] {
  const spelledAt = (index: number): number =>
    /\d/.test(lexemes[index]?.text ?? '') ? 0 : (lexemes[index]?.number ?? 0)
  let [value, to] = [lexemes[from]?.number ?? 0, from + 1]
  while (spelledAt(from)) {
    const at = lexemes[to]?.text === '-' ? to + 1 : to
    const next = spelledAt(at)
    if (next >= 100) value *= next
    else if (next && next < value && value % 10 === 0) value += next
    else break
    to = at + 1
  }
  return [value, to]
}

function allowanceAt(lexemes: Lexeme[], index: number): AllowedCount {
  const [value, end] = numberAt(lexemes, index)
  const isRange = is(lexemes[end], 'to') && (lexemes[end + 1]?.number ?? 0) > value
  const [top, to] = isRange ? numberAt(lexemes, end + 1) : [value, end]
  let from = index
  while (from > 0 && (is(lexemes[from - 1], 'the', 'filler') || lexemes[from - 1]?.text === ':')) from--
  const bound = lexemes[from - 1]
  const after = lexemes
    .slice(to, to + BOUND_REACH)
    .filter((_, at) => lexemes[to + at + 1]?.number === undefined)
  const bounded = (min: number, max: number): AllowedCount => ({
    min,
    max,
    kind: 'bounded',
    from: from - 1,
    to,
  })
  if (is(bound, 'atLeast')) return bounded(value, Infinity)
  if (is(bound, 'atMost')) return bounded(0, top)
  if (is(bound, 'over')) return bounded(value + 1, Infinity)
  if (is(bound, 'under')) return bounded(0, top - 1)
  if (is(bound, 'exactly')) return bounded(value, top)
  const own = { from: index, to }
  if (has(after, 'orMore')) return { ...bounded(value, Infinity), ...own }
  // "Limit replies to 50 words" has its bound in the verb.
  if (
    has(after, 'orLess') ||
    lexemes.slice(0, index).some((lexeme) => is(lexeme, 'atMost') && is(lexeme, 'request', 'numberOf'))
  )
    return { ...bounded(0, top), ...own }
  const isRough = is(bound, 'roughly') || (has(after, 'roughly') && !has(after, 'aside'))
  return { min: value, max: top, kind: isRough ? 'rough' : isRange ? 'bounded' : 'bare', ...own }
}

/** The range that a negated count allows: "never more than 3" is at most 3. */
export function opposite(allowance: AllowedCount): AllowedCount | undefined {
  if (allowance.max === Infinity) return { ...allowance, min: 0, max: allowance.min - 1 }
  return allowance.min === 0 ? { ...allowance, min: allowance.max + 1, max: Infinity } : undefined
}

/** The count and the bound that it breaks, if even the most favourable count is outside the allowed range. */
export function excess(
  [low, high]: Count,
  { min, max }: AllowedCount,
): { count: number; bound: number; asked: string } | undefined {
  const asked = (words: string, bound: number): string => `${min === max ? '' : words}${bound}`
  if (low > max) return { count: low, bound: max, asked: asked('at most ', max) }
  return high < min ? { count: high, bound: min, asked: asked('at least ', min) } : undefined
}
