import type { ToolCall } from '../../../trace/view.ts'
import { addTo } from '../../../util/group-by.ts'
import { isObject, type Json, tryParseJson } from '../../../util/json.ts'
import { oncePerText } from '../../../util/once.ts'
import { leavesOf } from '../reading/calls.ts'
import { nameSentence, readSentences } from '../reading/sentence.ts'
import { Haystack } from './haystack.ts'
import { dataOf } from './records.ts'

const MAX_DEPTH = 12
const MAX_VALUE_LENGTH = 60
const MAX_WORDS = 20_000
/** A number in a text, with the word or sign after it. */
const QUANTITY = /([$€£¥])?(?<![\w.:-])(\d[\d,]*(?:\.\d+)?)(?![\d:-]) ?(° ?[CF]|[^\s\d.,;:"')\]]{0,12})/g

/** One thing that a result describes, such as a row. Things of one `shape` are of one kind. */
export interface Item {
  shape: string
  fields: Field[]
  call: ToolCall
}

export interface Field {
  key: string
  value: string | number | boolean | null
  item: Item
}

/** The numbers of one field across things of one kind, or those in one unit. */
export interface Column {
  name: string
  unit: string | undefined
  values: number[]
}

/** In `price_per_day`, the unit is not the day. */
function unitIn(name: string): string | undefined {
  const sentence = nameSentence(name)
  const mark = sentence.all('unit').findLast(({ from }) => !sentence.hasBefore('per', from))
  return mark?.meaning ?? (sentence.has('amountKey') ? 'currency' : undefined)
}

const unitOfWord = oncePerText((word) => readSentences(word)[0]?.at('unit', 0)?.meaning, MAX_WORDS)

export const valueKey = (text: string): string => text.toLowerCase().replaceAll('_', ' ')

/** The results, with their structure kept. */
export class Fields {
  readonly byKey = new Map<string, Field[]>()
  /** Short values, by `valueKey`. */
  readonly byValue = new Map<string, Field[]>()
  /** Columns over the whole run, and within each result. */
  readonly columns = new Map<string, Column>()
  readonly listSizes = new Set<number>()
  /** The text values, which may support a claim that no single field does. */
  readonly prose = new Haystack((text) => text.toLowerCase())

  read(call: ToolCall): void {
    const root: Item = { shape: call.name, fields: [], call }
    this.#visit(typeof call.output === 'object' ? call.output : dataOf(call.outputText), '', root, 0)
    // A result about one thing often omits what it was asked about.
    for (const { key, value } of root.fields.length ? leavesOf(call.input) : [])
      if (typeof value === 'string' && !call.outputText.includes(value)) this.#add({ key, value, item: root })
  }

  /** Adds the quantities of a text that is no result, or no data. */
  readProse(text: string): void {
    for (const [, sign, digits = '', word = ''] of text.matchAll(QUANTITY)) {
      const unit = (sign ?? word) && unitOfWord(sign ?? word)
      if (unit) this.#count(unit, unit, Number(digits.replaceAll(',', '')))
    }
  }

  #visit(value: Json | undefined, key: string, item: Item, depth: number): void {
    if (value === undefined || depth > MAX_DEPTH) return
    const visitItem = (child: Json | undefined, name?: string): void => {
      const own = { ...item, shape: `${item.shape}.${key}`, fields: [] }
      if (name) this.#add({ key: '', value: name, item: own })
      this.#visit(Array.isArray(child) ? ({ ...child } as unknown as Json) : child, '', own, depth + 1)
    }
    if (Array.isArray(value)) {
      if (value.length > 1) this.listSizes.add(value.length)
      for (const child of value)
        if (child && typeof child === 'object') visitItem(child)
        else this.#visit(child, key, item, depth + 1)
    } else if (isObject(value)) {
      const entries = Object.entries(value)
      const isMap = entries.length > 1 && entries.every(([, child]) => isAlike(child, entries[0]?.[1]))
      if (entries.length > 2 || isMap) this.listSizes.add(entries.length)
      for (const [name, child] of entries)
        if (isMap) visitItem(child, name)
        else this.#visit(child, name, item, depth + 1)
    } else {
      // Wrappers such as MCP's hold the real result as text.
      const inner = typeof value === 'string' && /^[[{]/.test(value) ? tryParseJson(value) : undefined
      if (inner) this.#visit(inner, key, item, depth + 1)
      else this.#add({ key, value, item })
    }
  }

  #add(field: Field): void {
    const { key, value, item } = field
    const text = String(value)
    item.fields.push(field)
    addTo(this.byKey, key, field)
    const isNumber = typeof value === 'number' || /^[-$€£]?\d[\d,]*(?:\.\d+)?$/.test(text)
    if (isNumber) {
      const number = Math.abs(Number(text.replace(/[$€£,]/g, '')))
      addTo(this.byValue, String(number), field)
      for (const scope of ['', item.call.step])
        this.#count(key || item.call.name, unitIn(key), number, `${scope} ${item.shape}`)
      return
    }
    if (text.length <= MAX_VALUE_LENGTH) addTo(this.byValue, valueKey(text), field)
    this.prose.add(text)
    this.readProse(text)
  }

  #count(name: string, unit: string | undefined, value: number, scope = ''): void {
    const column = this.columns.get(`${scope} ${name}`) ?? { name, unit, values: [] }
    if (column.values.push(value) === 1) this.columns.set(`${scope} ${name}`, column)
  }
}

const isAlike = (a: Json | undefined, b: Json | undefined): boolean =>
  isObject(a) && isObject(b) && Object.keys(a)[0] === Object.keys(b)[0]
