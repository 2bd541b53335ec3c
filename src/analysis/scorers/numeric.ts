import { TracegateError } from '../../util/errors.ts'
import { is } from '../../util/options.ts'
import { oneLine } from '../../util/text.ts'
import { acceptedAnswers } from './accepted.ts'
import { checkScorerOptions, comparingScorer, type ScorerOptions } from './factory.ts'
import { numbersIn, type WrittenNumber } from './numbers.ts'
import { rendered } from './text.ts'
import type { FunctionScorer } from './types.ts'

export interface NumericOptions extends ScorerOptions {
  /** How far off the answer may be. Defaults to 0. */
  tolerance?: number
  /** The same, as a share of `expected`: 0.01 is 1%. */
  relativeTolerance?: number
  /** Which of several numbers is the answer. By default, the one that the answer concludes with. */
  pick?: 'first' | 'last' | 'any'
  /** With `','`, "1.234,5" is read as 1234.5. */
  decimal?: '.' | ','
}

const ANNOUNCED =
  /(?:\banswer(?: is)?|\\boxed\{(?:\w ?=)?|####)[\s:*$([]*(?:(?:about|approximately|[≈~])\s?)?$/i
const AFTER_EQUALS = /[=≈]\s*$/
/** A heading has words after its number, and text below. GSM8K's final "#### 72" does not. */
const HEADING = /^####(?= \S+ \p{L}.*\n)/gmu
/** Letters that can be either a scale or a unit. Each entry is the letter, the unit, and the unit's spellings. */
const LETTER_UNITS = [
  ['K', 'kelvin', '[Kk]elvins?'],
  ['M', 'molar', 'molar|mol/[Ll]'],
  ['B', 'bytes', 'bytes?'],
]
/** Allows for floating-point error, as in 0.1 + 0.2, but not for a difference that a person would write. */
const ROUNDING = 4 * Number.EPSILON

/** Checks that the number in the answer equals `expected`, or an item of it. */
export function numeric(options: NumericOptions = {}): FunctionScorer {
  checkScorerOptions('numeric', options, {
    tolerance: is.nonNegative,
    relativeTolerance: is.fraction,
    pick: is.oneOf('first', 'last', 'any'),
    decimal: is.oneOf('.', ','),
  })
  const { tolerance = 0, relativeTolerance = 0, pick, decimal = '.' } = options
  const isClose = (given: WrittenNumber, { value, unit }: WrittenNumber): boolean =>
    (!unit || !given.unit || unit === given.unit) &&
    Math.abs(given.value - value) <=
      Math.max(tolerance, relativeTolerance * Math.abs(value)) + ROUNDING * Math.abs(value)

  return comparingScorer('numeric', options, ({ trace, expected }) => {
    const isText = [expected].flat().every((item) => typeof item === 'string')
    const answers = acceptedAnswers('numeric', expected)
    const spelled = unitSpeller(rendered(answers.join('\n')), rendered(trace.output))
    const wanted = answers.map((text) => onlyNumber(spelled(text), isText ? decimal : '.'))
    const found = quantitiesIn(spelled(trace.output), typeof trace.value === 'number' ? '.' : decimal)
    const asked = (): WrittenNumber[] => quantitiesIn(spelled(trace.input), decimal)
    const picked =
      pick === 'any'
        ? found
        : pick === 'first'
          ? found.slice(0, 1)
          : (pick ? found : likeliest(found, wanted, asked())).slice(-1)
    // `pick` may name one end of a range. By default a part is no answer.
    const whole = picked.filter(
      ({ value, role }) => !Number.isNaN(value) && (!role || (pick && role === 'part')),
    )
    const read = oneLine(picked.map(({ text }) => text).join(', '), 200)
    const doubt = whole.length
      ? ''
      : ', which is part of a range or an expression, or cannot be read as one number'
    const choice =
      found.length > picked.length ? ` It holds ${found.length} numbers, and "pick" says which counts.` : ''
    return {
      score: whole.some((given) => wanted.some((right) => isClose(given, right))) ? 100 : 0,
      reason: read
        ? `The answer was read as ${read}${doubt}.${choice}`
        : 'The answer holds no number in digits.',
    }
  })
}

/**
 * Returns a function that normalizes a text, and spells out the K of "300K" if it is a unit. It is a unit if `expected`
 * has it, and either side names the unit or puts a space before the letter.
 */
function unitSpeller(expected: string, answer: string): (text: string) => string {
  const units = LETTER_UNITS.filter(([letter, , names]) => {
    const apart = new RegExp(`\\d(?: ${letter}| ?(?:${names}))\\b`)
    const joined = new RegExp(`\\d${letter}\\b`)
    return (
      !/\p{Sc}/u.test(expected) && (apart.test(expected) || (joined.test(expected) && apart.test(answer)))
    )
  })
  return (text) =>
    units.reduce(
      (spelled, [letter, unit]) => spelled.replace(new RegExp(`(?<=\\d) ?${letter}\\b`, 'g'), ` ${unit}`),
      rendered(text),
    )
}

/** The numbers that may be an answer. An id after "the answer is" is kept, so that no other number is picked. */
function quantitiesIn(text: string, decimal: '.' | ','): WrittenNumber[] {
  return numbersIn(text.replace(HEADING, ''), decimal).filter(
    ({ role, lead }) => !role || role === 'part' || (role === 'label' && ANNOUNCED.test(lead)),
  )
}

function onlyNumber(text: string, decimal: '.' | ','): WrittenNumber {
  const [number, another] = quantitiesIn(text, decimal)
  if (number && !another && !Number.isNaN(number.value)) return number
  throw new TracegateError(
    'config',
    `numeric() needs "expected" to hold one number, not "${oneLine(text, 60)}". For several right answers, give a list.`,
  )
}

/**
 * Narrows the numbers found to those likeliest to be the answer.
 * It uses the expected unit but never the value, or a list of guesses would pass.
 */
function likeliest(found: WrittenNumber[], wanted: WrittenNumber[], asked: WrittenNumber[]): WrittenNumber[] {
  const preferences: ((given: WrittenNumber) => boolean)[] = [
    ({ lead }) => ANNOUNCED.test(lead),
    ({ lead }) => !/\d\D{0,20} out of $/.test(lead),
    ({ unit }) => wanted.some((right) => right.unit && right.unit === unit),
    ({ value, lead }) => AFTER_EQUALS.test(lead) || !asked.some((given) => given.value === value),
  ]
  return preferences.reduce(
    (left, isLikelier) => (left.some(isLikelier) ? left.filter(isLikelier) : left),
    found,
  )
}
