import type { Figure } from '../values/figures.ts'

const MAX_LENGTH = 120
// The left side must start a line, a cell or a clause, as words before it may be a part of the sum.
const WORKING = /(?:^(?:[-*•] )?|[:=|] |\\[([])([\d\s.,+×x*/÷()−-]{3,120})= ?$/
const DECORATION = /\*\*|[$€£¥]|\([A-Za-z][^()]{0,40}\)|\/[a-z]{3,12}\b/g
const OPERATORS: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
}

/** Evaluates the expression written before a figure, as in `2 × $40 = $80`. */
export function workingBefore(
  text: string,
  { index, quote, unit, value, tolerance }: Figure,
): { result: number; isRight: boolean } | undefined {
  if (!text.includes('=')) return undefined
  const before = text.slice(Math.max(0, index - MAX_LENGTH), index)
  const goesOn = /^[ *]{0,3}(?:[+×x*/÷−-] ?[$\d(]|\\times|\/[a-z])/.test(
    text.substr(index + quote.length, 12),
  )
  // Skip percentages and figures like "5M", as the two sides may differ in unit or scale.
  if (!/=[ *$]{0,4}$/.test(before) || goesOn || unit === 'percent' || tolerance > 1) return undefined
  const line = (index > MAX_LENGTH ? `…${before}` : before).split('\n').at(-1) ?? ''
  const working = WORKING.exec(line.replace(DECORATION, '').replace(/\\times|\\cdot/g, '×'))?.[1] ?? ''
  const tokens =
    working
      .replace(/[×x]/g, '*')
      .replaceAll('÷', '/')
      .replaceAll('−', '-')
      .replaceAll(',', '')
      .match(/[\d.]+|\S/g) ?? []
  if (tokens.length < 3) return undefined
  const result = evaluate(tokens)
  if (!Number.isFinite(result) || tokens.length) return undefined
  return { result, isRight: Math.abs(Math.abs(result) - value) <= Math.max(2 * tolerance, value / 1000) }
}

/** Takes one expression off the front of `tokens`. NaN if there is none. */
function evaluate(tokens: string[]): number {
  const operand = (): number => {
    const token = tokens.shift()
    if (token !== '(') return Number(token)
    const value = evaluate(tokens)
    return tokens.shift() === ')' ? value : Number.NaN
  }
  const chain = (symbols: string[], next: () => number): number => {
    let value = next()
    while (symbols.includes(tokens[0] ?? ''))
      value = OPERATORS[tokens.shift() ?? '']?.(value, next()) ?? Number.NaN
    return value
  }
  return chain(['+', '-'], () => chain(['*', '/'], operand))
}
