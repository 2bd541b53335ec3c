import type { ToolCall } from '../../../trace/view.ts'
import { addTo } from '../../../util/group-by.ts'
import { isObject, type Json, tryParseJson } from '../../../util/json.ts'
import { once } from '../../../util/once.ts'
import { leavesOf } from '../reading/calls.ts'
import { Haystack } from './haystack.ts'
import { dataOf } from './records.ts'

const MAX_DEPTH = 12
const MAX_VALUE_LENGTH = 60

/** One record in a result, such as a row. Records with the same `shape` are of the same kind. */
interface Item {
  shape: string
  fields: Field[]
  call: ToolCall
}

export interface Field {
  key: string
  value: string | number | boolean | null
  item: Item
}

/** A field's absolute value, if it is a number. */
export function numberIn({ value }: Field): number | undefined {
  const isNumeral = typeof value === 'string' && /^[-$€£]?\d[\d,]*(?:\.\d+)?$/.test(value)
  const number = isNumeral ? Number(value.replace(/[$€£,]/g, '')) : value
  return typeof number === 'number' ? Math.abs(number) : undefined
}

const TRUTHS = new Map(Object.entries({ true: true, yes: true, false: false, no: false, null: null }))

/** A field's value as true, false or null. Undefined for any other value. */
export const truthOf = ({ value }: Field): boolean | null | undefined =>
  typeof value === 'string' ? TRUTHS.get(value.toLowerCase()) : typeof value === 'number' ? undefined : value

export const valueKey = (text: string): string => text.toLowerCase().replace(/_/g, ' ')

const isAlike = (a: Json | undefined, b: Json | undefined): boolean =>
  isObject(a) && isObject(b) && Object.keys(a)[0] === Object.keys(b)[0]

/** Every plain value of a result, and the sizes of its lists. */
export const recordsOf = once((call: ToolCall) => {
  const fields: Field[] = []
  const listSizes: number[] = []
  const add = (field: Field): void => void (fields.push(field) && field.item.fields.push(field))

  function visit(value: Json | undefined, key: string, item: Item, depth: number): void {
    // Wrappers such as MCP's hold the real result as text.
    const data = (typeof value === 'string' && /^[[{]/.test(value) && tryParseJson(value)) || value
    if (data === undefined || depth > MAX_DEPTH) return
    if (typeof data !== 'object' || !data) {
      add({ key, value: data, item })
      return
    }
    const entries = Object.entries(data)
    const isList = Array.isArray(data)
    const isMap =
      !isList && entries.length > 1 && entries.every(([, child]) => isAlike(child, entries[0]?.[1]))
    if (entries.length > (isList || isMap ? 1 : 2)) listSizes.push(entries.length)
    for (const [name, child] of entries) {
      const isItem = isMap || (isList && typeof child === 'object' && child)
      const own = isItem ? { shape: `${item.shape}.${key}`, fields: [], call } : item
      if (isMap) add({ key: '', value: name, item: own })
      // A row of a list of lists has numbered columns.
      if (isItem) visit({ ...(child as object) }, '', own, depth + 1)
      else visit(child, isList ? key : name, item, depth + 1)
    }
  }
  const root: Item = { shape: call.name, fields: [], call }
  visit(typeof call.output === 'object' ? call.output : dataOf(call.outputText), '', root, 0)
  // A result often leaves out the id that was looked up, so add the call's input as fields.
  for (const { key, value } of root.fields.length ? leavesOf(call.input) : [])
    if (typeof value === 'string' && !call.outputText.includes(value)) add({ key, value, item: root })
  return { fields, listSizes }
})

/** The fields of all results, by name and by value. */
export class Fields {
  readonly byKey = new Map<string, Field[]>()
  /** Short values, by `valueKey`. */
  readonly byValue = new Map<string, Field[]>()
  readonly listSizes = new Set<number>()
  /** The text values, which may support a claim that no single field does. */
  readonly prose = new Haystack((text) => text.toLowerCase())

  read(call: ToolCall): void {
    const { fields, listSizes } = recordsOf(call)
    for (const size of listSizes) this.listSizes.add(size)
    for (const field of fields) {
      const text = String(numberIn(field) ?? field.value)
      addTo(this.byKey, field.key, field)
      if (text.length <= MAX_VALUE_LENGTH) addTo(this.byValue, valueKey(text), field)
      if (text === field.value) this.prose.add(text)
    }
  }
}
