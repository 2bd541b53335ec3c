import { TracegateError } from '../../util/errors.ts'
import { isObject, type Json, toJson, tryParseJson } from '../../util/json.ts'
import { is } from '../../util/options.ts'
import { oneLine } from '../../util/text.ts'
import type { FunctionScorer } from '../options.ts'
import { structured } from './accepted.ts'
import { checkScorerOptions, comparingScorer, percent, type ScorerOptions } from './factory.ts'

export interface JsonMatchOptions extends ScorerOptions {
  /** With `'ignore'`, keys that `expected` lacks cost nothing. Defaults to `'count'`. */
  extraKeys?: 'count' | 'ignore'
}

const MAX_DIFFERENCES_SHOWN = 20
const MAX_OPENINGS = 200

/** The JSON in the answer equals `expected`. The score is the share of values that agree. */
export function jsonMatch(options: JsonMatchOptions = {}): FunctionScorer {
  checkScorerOptions('jsonMatch', options, { extraKeys: is.oneOf('count', 'ignore') })
  return comparingScorer('jsonMatch', options, ({ trace, expected }) => {
    const wanted = expectedJson(expected)
    const answer = jsonIn(trace.output, wanted)
    if (answer === undefined) return { score: 0, reason: 'The answer holds no valid JSON.' }

    const differences: string[] = []
    let [right, wrong] = [0, 0]
    function compare(want: Json | undefined, got: Json | undefined, path: string): void {
      const isList = Array.isArray(want) && Array.isArray(got)
      if (isList || (isObject(want) && isObject(got))) {
        const [wants, gots] = [new Map(Object.entries(want)), new Map(Object.entries(got))]
        const keys = new Set([
          ...wants.keys(),
          ...(isList || options.extraKeys !== 'ignore' ? gots.keys() : []),
        ])
        for (const key of keys)
          compare(wants.get(key), gots.get(key), isList ? `${path}[${key}]` : `${path}.${key}`)
        if (!keys.size) right++
      } else if (want === got) right++
      else {
        wrong += valuesIn(want === undefined ? got : want)
        differences.push(`${oneLine(path, 80)}: expected ${shown(want)}, got ${shown(got)}`)
      }
    }
    compare(wanted, answer, '$')
    const more = differences.length - MAX_DIFFERENCES_SHOWN
    return {
      score: percent(right / (right + wrong)),
      reason: [
        ...differences.slice(0, MAX_DIFFERENCES_SHOWN),
        ...(more > 0 ? [`and ${more} more`] : []),
      ].join('\n'),
    }
  })
}

const shown = (value: Json | undefined): string =>
  value === undefined ? 'nothing' : oneLine(JSON.stringify(value), 80)

function valuesIn(value: Json | undefined): number {
  const children = typeof value === 'object' && value ? Object.values(value) : []
  return children.reduce<number>((count, child) => count + valuesIn(child), 0) || 1
}

function expectedJson(expected: unknown): Json {
  const parsed = typeof expected === 'string' ? tryParseJson(expected) : structured(expected)
  if (parsed !== undefined) return parsed
  throw new TracegateError(
    'config',
    `jsonMatch() needs "expected" to be data or valid JSON, not ${shown(toJson(expected))}. To compare text, use exact().`,
  )
}

/** Parses the whole text, or else the last JSON in it. JSON of the expected kind wins over a citation like "[1]". */
function jsonIn(text: string, wanted: Json): Json | undefined {
  const whole = tryParseJson(text)
  if (whole !== undefined) return whole
  const fenced = Array.from(text.matchAll(/```\w*([^`]+)```/g), ([, code = '']) => tryParseJson(code))
  const values = [...bracketedIn(text), ...fenced].filter((value) => value !== undefined)
  return values.findLast((value) => isObject(value) === isObject(wanted)) ?? values.at(-1)
}

/** The outermost bracketed values only, so that a valid part of broken JSON is not taken for the answer. */
function bracketedIn(text: string): (Json | undefined)[] {
  const values: (Json | undefined)[] = []
  const opening = /\{(?=\s*["}])|\[(?=\s*(?:["[\]{\d-]|true|false|null))/g
  const token = /"(?:[^"\\]|\\.)*"|[[\]{}]/g
  for (let start = opening.exec(text); start && values.length < MAX_OPENINGS; start = opening.exec(text)) {
    token.lastIndex = start.index
    let depth = 0
    do {
      const mark = token.exec(text)?.[0]
      if (!mark) return values
      depth += Number(mark === '{' || mark === '[') - Number(mark === '}' || mark === ']')
    } while (depth)
    values.push(tryParseJson(text.slice(start.index, token.lastIndex)))
    opening.lastIndex = token.lastIndex
  }
  return values
}
