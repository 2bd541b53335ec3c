import type { ToolCall } from '../../../trace/view.ts'
import { oncePerText } from '../../../util/once.ts'
import { nameSentence, readSentences } from '../reading/sentence.ts'
import { numberIn, recordsOf } from './fields.ts'

const MAX_WORDS = 20_000
/** A number in a text, with the word or sign after it. */
const QUANTITY = /([$€£¥])?(?<![\w.:-])(\d[\d,]*(?:\.\d+)?)(?![\d:-]) ?(° ?[CF]|[^\s\d.,;:"')\]]{0,12})/g

/** Numbers that belong together: one field across similar records, or one unit across prose. */
export interface Column {
  name: string
  unit: string | undefined
  values: number[]
}

/** In `price_per_day`, the unit is not the day. */
function unitOfKey(key: string): string | undefined {
  const name = nameSentence(key)
  const mark = name.all('unit').findLast(({ from }) => !name.hasBefore('per', from))
  return mark?.meaning ?? (name.has('amountKey') ? 'currency' : undefined)
}

const unitOfWord = oncePerText((word) => readSentences(word)[0]?.at('unit', 0)?.meaning, MAX_WORDS)

/** The columns within each result, and over the whole run. */
export class Columns {
  readonly all: Column[] = []
  readonly #byName = new Map<string, Column>()

  read(call: ToolCall): void {
    for (const field of recordsOf(call).fields) {
      const { key, value, item } = field
      const number = numberIn(field)
      if (number === undefined) this.readProse(String(value))
      else
        for (const scope of ['', call.step])
          this.#add(key || call.name, unitOfKey(key), number, scope + item.shape)
    }
  }

  readProse(text: string): void {
    for (const [, sign, digits = '', word = ''] of text.matchAll(QUANTITY)) {
      const unit = unitOfWord(sign ?? word)
      if (unit) this.#add(unit, unit, Number(digits.replaceAll(',', '')))
    }
  }

  #add(name: string, unit: string | undefined, value: number, scope = ''): void {
    const column = this.#byName.get(`${scope} ${name}`) ?? { name, unit, values: [] }
    if (column.values.push(value) > 1) return
    this.#byName.set(`${scope} ${name}`, column)
    this.all.push(column)
  }
}
