import { closest } from 'fastest-levenshtein'
import { TracegateError } from './errors.ts'
import { isObject } from './json.ts'

/** The values that an option accepts, with a description for error messages. */
export interface Rule {
  expects: string
  accepts: (value: unknown) => boolean
}

const rule = (expects: string, accepts: Rule['accepts']): Rule => ({ expects, accepts })
const between = (low: number, high: number): Rule =>
  rule(
    `a number from ${low} to ${high}`,
    (value) => typeof value === 'number' && value >= low && value <= high,
  )

export const is = {
  anything: rule('anything', () => true),
  string: rule('a string', (value) => typeof value === 'string'),
  text: rule('a string that is not empty', (value) => typeof value === 'string' && value.trim() !== ''),
  boolean: rule('true or false', (value) => typeof value === 'boolean'),
  function: rule('a function', (value) => typeof value === 'function'),
  object: rule('an object', isObject),
  array: rule('an array', Array.isArray),
  regExp: rule('a regular expression', (value) => value instanceof RegExp),
  count: rule('a whole number from 1 up', (value) => Number.isInteger(value) && (value as number) >= 1),
  positive: rule('a number above 0', (value) => typeof value === 'number' && value > 0),
  nonNegative: rule('a number from 0 up', (value) => typeof value === 'number' && value >= 0),
  score: between(0, 100),
  fraction: between(0, 1),
  oneOf: (...values: readonly unknown[]): Rule =>
    rule(values.map((value) => JSON.stringify(value)).join(' or '), (value) => values.includes(value)),
  either: (...rules: Rule[]): Rule =>
    rule(rules.map(({ expects }) => expects).join(', or '), (value) =>
      rules.some(({ accepts }) => accepts(value)),
    ),
  listOf: (item: Rule): Rule =>
    rule(`an array, each item ${item.expects}`, (value) => Array.isArray(value) && value.every(item.accepts)),
}

/** Suggests the closest valid word, for an error message. */
export function didYouMean(word: string, valid: readonly string[]): string {
  return valid.length ? `Did you mean "${closest(word, valid)}"?` : ''
}

/** Refuses unknown options, wrong values and missing `required` ones. `where` reads like `tool "search"`. */
export function checkOptions(
  where: string,
  options: unknown,
  rules: Record<string, Rule>,
  required: readonly string[] = [],
): void {
  if (!isObject(options))
    throw new TracegateError('config', `${where} takes an object of options, not ${kindOf(options)}.`)
  for (const [name, value] of Object.entries(options)) {
    const known = Object.hasOwn(rules, name) ? rules[name] : undefined
    if (!known) {
      throw new TracegateError(
        'config',
        `${where} has no option "${name}". ${didYouMean(name, Object.keys(rules))}`,
      )
    }
    if (value !== undefined && !known.accepts(value)) {
      const shown = ['apiKey', 'headers', 'redact'].includes(name) ? '' : `, not ${kindOf(value)}`
      throw new TracegateError('config', `${where}: "${name}" must be ${known.expects}${shown}.`)
    }
  }
  const missing = required.find((name) => options[name] === undefined)
  if (missing) throw new TracegateError('config', `${where} needs "${missing}": ${rules[missing]?.expects}.`)
}

function kindOf(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value === 'function') return 'a function'
  if (Array.isArray(value)) return 'this array'
  return isObject(value) ? 'an object' : String(value)
}
