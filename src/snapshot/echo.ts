import type { Echo, EventBody } from '../trace/events.ts'
import { isObject, textOf } from '../util/json.ts'

// An echo is a reply in its API's own format. Text that the reply's events already hold is stored as a reference.

const TEXT = '$textOfBlock'
const VALUE = '$valueOfBlock'

function payloadOf({ name, data }: EventBody): unknown {
  if (name === 'tool.call') return data.input
  return name === 'tool.result' ? data.output : 'text' in data && data.text
}

export function packEcho(echo: Echo, blocks: EventBody[]): Echo {
  const texts = blocks.map((block) => textOf(payloadOf(block)))
  const refer = (key: string, value: unknown): unknown => {
    const isText = typeof value === 'string'
    const index = (isText && value.length > 20) || key === 'input' ? texts.indexOf(textOf(value)) : -1
    return index < 0 ? value : { [isText ? TEXT : VALUE]: index }
  }
  return JSON.parse(JSON.stringify(echo, refer))
}

export function unpackEcho(echo: Echo, blocks: EventBody[]): Echo {
  return JSON.parse(JSON.stringify(echo), (_, value) => {
    const block = isObject(value) && blocks[Number(value[TEXT] ?? value[VALUE])]
    if (!block) return value
    return TEXT in value ? textOf(payloadOf(block)) : payloadOf(block)
  })
}
