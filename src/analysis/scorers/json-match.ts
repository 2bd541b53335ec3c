import { TracegateError } from '../../util/errors.ts'
import { isObject, type Json, toJson, tryParseJson } from '../../util/json.ts'
import { fencesIn } from '../../util/markdown.ts'
import { is } from '../../util/options.ts'
import { oneLine } from '../../util/text.ts'
import { structured } from './accepted.ts'
import { citationsIn } from './citations.ts'
import { checkScorerOptions, comparingScorer, percent, type ScorerOptions } from './factory.ts'
import { plainCharacters } from './text.ts'
import type { FunctionScorer } from './types.ts'

export interface JsonMatchOptions extends ScorerOptions {
  /** With `'ignore'`, keys that `expected` lacks cost nothing. Defaults to `'count'`. */
  extraKeys?: 'count' | 'ignore'
}

const MAX_DIFFERENCES_SHOWN = 20

/** Checks that the JSON in the answer equals `expected`. The score is the share of values that agree. */
export function jsonMatch(options: JsonMatchOptions = {}): FunctionScorer {
  checkScorerOptions('jsonMatch', options, { extraKeys: is.oneOf('count', 'ignore') })
  return comparingScorer('jsonMatch', options, ({ trace, expected }) => {
    const wanted = expectedJson(expected)
    const answer = jsonIn(trace.output, wanted)
    if (answer === undefined)
      return { score: 0, reason: 'The answer holds no JSON, or its last JSON is not valid.' }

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
      } else if (plain(want) === plain(got)) right++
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

const plain = (value: Json | undefined): unknown =>
  typeof value === 'string' ? plainCharacters(value) : value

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

/** A value in brackets, whether or not it is valid JSON. */
interface Bracketed {
  json: string
  /** It is a citation, a link, a type or a part of some code. */
  isAside: boolean
  /** It opens a line, or follows a colon or words that announce it. */
  isSetOff: boolean
}

/** Parses the whole text, or else the last JSON that is given as an answer. If that is broken, no earlier draft counts. */
function jsonIn(text: string, wanted: Json): Json | undefined {
  const whole = tryParseJson(text)
  if (whole !== undefined) return whole
  if (typeof wanted !== 'object' || wanted === null) return scalarIn(text)
  // Each fence ends whatever was left open before it.
  const fences = fencesIn(text)
  const prose = (index: number): Bracketed[] =>
    bracketedIn(text.slice(fences[index - 1]?.end ?? 0, fences[index]?.start))
  const found = fences
    .flatMap(({ code, language }, index) => {
      const isCode =
        !/^(?:json|te?xt|plain|$)/.test(language) &&
        tryParseJson(code.replace(/(?<!\S)\/\/.*/g, '')) === undefined
      return [
        ...prose(index),
        ...bracketedIn(code).map((value) => ({ ...value, isAside: value.isAside || isCode })),
      ]
    })
    .concat(prose(fences.length))
  const bracket = Array.isArray(wanted) ? '[' : '{'
  const shape = JSON.stringify(wanted)
  // Prose may mention an empty value or a part of the answer, and neither is the answer.
  function isAnswer({ json, isAside, isSetOff }: Bracketed): boolean {
    if (isAside) return false
    if (/^.\s*[\]}]$/.test(json)) return isSetOff
    return json.includes(bracket) || (isSetOff && shape.includes(json.charAt(0)))
  }
  const ofKind = found.filter(({ json }) => json.startsWith(bracket))
  const likeliest = ofKind.findLast(isAnswer) ?? ofKind.at(-1)
  const last = found.findLast((value) => value === likeliest || isAnswer(value)) ?? found.at(-1)
  return last && tryParseJson(last.json)
}

/** Reads a scalar from the last code fence, unless the text after the fence gives another. */
function scalarIn(text: string): Json | undefined {
  const fence = fencesIn(text).at(-1)
  if (!fence) return undefined
  const correction = /: ?([^:\n]+?)\.?$/.exec(text.slice(fence.end).trim())?.[1]
  return [correction, fence.code].map((json) => tryParseJson(json ?? '')).find((value) => value !== undefined)
}

/** The outermost bracketed values only, so that a valid part of broken JSON is not taken for the answer. */
function bracketedIn(text: string): Bracketed[] {
  const values = []
  const citations = new Set(citationsIn(text).map(({ start }) => start))
  const opening =
    /\{(?=\s*(?:["'}]|\w+\s*[:=]))|[[{](?=\s*(?:\/[/*]|# ))|\[(?=\s*(?:["'[\]{]|(?:-?\d[\d.eE+-]*|true|false|null)\s*(?:[,\]]|$)))/g
  const token = /"(?:[^"\\]|\\.)*"?|[[\]{}]|$/g
  for (let start = opening.exec(text); start; start = opening.exec(text)) {
    token.lastIndex = start.index
    let depth = 0
    do {
      const mark = token.exec(text)?.[0]
      depth = mark ? depth + Number(mark === '{' || mark === '[') - Number(mark === '}' || mark === ']') : 0
    } while (depth)
    const json = text.slice(start.index, token.lastIndex)
    // A link's text and a checkbox are in brackets too.
    const isMarkdown = json === '[ ]' || text[token.lastIndex] === '('
    const before = text.slice(Math.max(0, start.index - 200), start.index)
    const line = before.slice(before.lastIndexOf('\n') + 1)
    // As in data["items"], or within a longer piece of inline code.
    const isInCode =
      (json.startsWith('[') && /[\w)\]]$/.test(line)) ||
      (line.split(/`+/).length % 2 === 0 && !/`(?:json)? *$/.test(line))
    values.push({
      json,
      isAside: isMarkdown || isInCode || isType(json) || citations.has(start.index),
      isSetOff: /(?:^|:|\bshould be|\b(?:answer|result|output) is)[\s`*]*$/i.test(line),
    })
    opening.lastIndex = token.lastIndex
  }
  return values
}

/** As in `{a: number}`: it names a type, and holds no value. */
function isType(json: string): boolean {
  const values = json.replace(/"[^"]{0,80}"\s*:/g, ':')
  return /:\s*<?(?:str|num|int|float|bool)/i.test(values) && !/["']|\b\d/.test(values)
}
