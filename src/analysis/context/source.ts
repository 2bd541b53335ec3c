import type { ToolCall } from '../../trace/view.ts'
import { isObject } from '../../util/json.ts'
import { once, oncePerText } from '../../util/once.ts'
import { leavesOf } from '../reading/calls.ts'
import { nameSentence, readSentences, type Sentence } from '../reading/sentence.ts'
import { functionWordsOf, stem, withSpacedWords } from '../reading/words.ts'
import { readingsOf } from '../values/figures.ts'
import { valuesOf } from '../values/values.ts'
import { english } from '../wording/en/index.ts'
import { wordingOrUsual } from '../wording/languages.ts'
import { dataOf, type Field, type Records, recordsOf } from './records.ts'

/** Of a longer text, only this much is read for its structure. */
export const MAX_STRUCTURED_LENGTH = 30_000
const SHORT_VALUE_LENGTH = 30
const MAX_SHORT_VALUES = 1000
const MAX_NEIGHBOURS = 12
const LANGUAGE_SAMPLE = 120
const ISO_DURATION = /^PT(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?$/

/** A text that the agent was given: the prompt, a user's message or a result. */
export interface Source {
  text: string
  call?: ToolCall
}

/** A number in the context, with its unit if its text or its field's name gives one. */
export interface Quantity {
  value: number
  unit?: string
  field: Field
}

export const recordsIn = once(({ text, call }: Source): Records => {
  const isData = typeof call?.output === 'object' && text.length <= MAX_STRUCTURED_LENGTH
  const records = recordsOf(
    isData ? call.output : dataOf(text.slice(0, MAX_STRUCTURED_LENGTH)),
    call?.name ?? '',
  )
  const [root, ...others] = new Set(records.fields.map(({ item }) => item))
  // A result about one thing often omits what it was asked about, so add the call's input as fields.
  if (root && !others.length && isObject(call?.input))
    for (const { key, value } of leavesOf(call.input).slice(0, 5)) {
      if (root.fields.some((field) => field.value === value)) continue
      const field = { key, parentKey: '', value, item: root }
      root.fields.push(field)
      records.fields.push(field)
    }
  return records
})

export const keyTerms = oncePerText((key): string[] => {
  const name = nameSentence(key)
  return name.tokens.flatMap(({ word }, at) =>
    (functionWordsOf(english).has(word) && word.length < 3) ||
    word.length < 2 ||
    /\d/.test(word) ||
    name.at('flagWord', at)
      ? []
      : stem(word),
  )
})

const readShortValue = oncePerText(
  (value): Sentence[] =>
    readSentences(withSpacedWords(value), /[^ -~]/.test(value) ? wordingOrUsual(value) : english),
  MAX_SHORT_VALUES,
)

/** A field's value, read as text. */
export const sentencesIn = once(({ value }: Field): Sentence[] =>
  typeof value !== 'string'
    ? []
    : value.length < SHORT_VALUE_LENGTH
      ? readShortValue(value)
      : readSentences(value, wordingOrUsual(value.slice(0, LANGUAGE_SAMPLE))),
)

/** The unit of a thing's only number, from a field such as `currency`. */
function unitBeside({ item: { fields } }: Field): string | undefined {
  if (
    fields.length > MAX_NEIGHBOURS ||
    fields.filter(({ value }) => /^[\d.]+$/.test(String(value))).length > 1
  )
    return undefined
  const named = fields.find(({ key }) => nameSentence(key).has('unitKey'))
  return named && sentencesIn(named)[0]?.at('unit', 0)?.meaning
}

export const quantitiesIn = once((field: Field): Quantity[] => {
  const { key, parentKey, value } = field
  const unitOf = (name: string): string | undefined => {
    const sentence = nameSentence(name)
    // In `price_per_day`, the unit is not the day.
    const mark = sentence.all('unit').findLast(({ from }) => !sentence.hasBefore('per', from))
    return mark?.meaning ?? (sentence.has('amountKey') ? 'currency' : undefined)
  }
  const plain =
    typeof value === 'number'
      ? Math.abs(value)
      : typeof value === 'string' && /^-?[\d.,]+$/.test(value)
        ? readingsOf(value)[0]
        : undefined
  if (plain !== undefined)
    return [{ value: plain, unit: unitBeside(field) ?? unitOf(key) ?? unitOf(parentKey), field }]
  const [isDuration, hours = 0, minutes = 0, seconds = 0] = ISO_DURATION.exec(String(value)) ?? []
  if (isDuration)
    return [{ value: Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds), unit: 'second', field }]
  return sentencesIn(field).flatMap((sentence) =>
    valuesOf(sentence).figures.map((figure) => ({
      value: figure.value,
      unit: figure.unit ?? unitOf(key),
      field,
    })),
  )
})
