import { has, is, type Token } from './tokens.ts'

/** How many of something an instruction allows. */
export interface Quantity {
  min: number
  max: number
  /** `bare` has no word such as "at most" or "exactly". */
  kind: 'bounded' | 'bare' | 'rough'
  /** Its first token, and the one after its last number. */
  from: number
  to: number
}

/** The least and the most that a fair count could come to. */
export type Count = [low: number, high: number]

const BOUND_REACH = 3

export function quantitiesIn(tokens: Token[]): Quantity[] {
  const quantities: Quantity[] = []
  for (let index = 0; index < tokens.length; index++) {
    if (tokens[index]?.number === undefined) continue
    const quantity = quantityAt(tokens, index)
    quantities.push(quantity)
    index = quantity.to - 1
  }
  return quantities
}

/** Joins number words, as in "two hundred" and "twenty-five". */
function numberAt(tokens: Token[], from: number): [value: number, to: number] {
  const spelledAt = (index: number): number =>
    /\d/.test(tokens[index]?.text ?? '') ? 0 : (tokens[index]?.number ?? 0)
  let [value, to] = [tokens[from]?.number ?? 0, from + 1]
  while (spelledAt(from)) {
    const at = tokens[to]?.text === '-' ? to + 1 : to
    const next = spelledAt(at)
    if (next >= 100) value *= next
    else if (next && next < value && value % 10 === 0) value += next
    else break
    to = at + 1
  }
  return [value, to]
}

function quantityAt(tokens: Token[], index: number): Quantity {
  const [value, end] = numberAt(tokens, index)
  const isRange = is(tokens[end], 'to') && (tokens[end + 1]?.number ?? 0) > value
  const [top, to] = isRange ? numberAt(tokens, end + 1) : [value, end]
  let from = index
  while (from > 0 && (is(tokens[from - 1], 'the', 'filler') || tokens[from - 1]?.text === ':')) from--
  const bound = tokens[from - 1]
  const after = tokens
    .slice(to, to + BOUND_REACH)
    .filter((_, at) => tokens[to + at + 1]?.number === undefined)
  const bounded = (min: number, max: number): Quantity => ({ min, max, kind: 'bounded', from: from - 1, to })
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
    tokens.slice(0, index).some((token) => is(token, 'atMost') && is(token, 'request', 'numberOf'))
  )
    return { ...bounded(0, top), ...own }
  const isRough = is(bound, 'roughly') || (has(after, 'roughly') && !has(after, 'aside'))
  return { min: value, max: top, kind: isRough ? 'rough' : isRange ? 'bounded' : 'bare', ...own }
}

/** What is left when a quantity is forbidden: "never more than 3" is at most 3. */
export function opposite(quantity: Quantity): Quantity | undefined {
  if (quantity.max === Infinity) return { ...quantity, min: 0, max: quantity.min - 1 }
  return quantity.min === 0 ? { ...quantity, min: quantity.max + 1, max: Infinity } : undefined
}

/** The count and the bound that it breaks, if no fair count keeps to the quantity. */
export function excess(
  [low, high]: Count,
  { min, max }: Quantity,
): { count: number; bound: number; asked: string } | undefined {
  const asked = (words: string, bound: number): string => `${min === max ? '' : words}${bound}`
  if (low > max) return { count: low, bound: max, asked: asked('at most ', max) }
  return high < min ? { count: high, bound: min, asked: asked('at least ', min) } : undefined
}
