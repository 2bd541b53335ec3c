import { createParser } from 'eventsource-parser'
import { isObject, objectOrText, textOf } from '../util/json.ts'
import type { Frame, Framing } from './api.ts'

export const serverSentEvents: Framing = {
  contentType: 'text/event-stream',

  reader(onFrame) {
    const decoder = new TextDecoder()
    const parser = createParser({
      onEvent: ({ data, ...rest }) => onFrame({ ...rest, data: frameData(data) }),
    })
    let tail = ''
    return {
      feed(bytes) {
        const text = decoder.decode(bytes, { stream: true })
        tail = (tail + text).slice(-20)
        parser.feed(text)
      },
      // A last event may lack its closing blank line.
      end: () => void (/(?:\}\s*|\[DONE\])$/.test(tail) && parser.feed('\n\n')),
    }
  },

  write({ event, id, data }) {
    const fields = [
      ...(event ? [`event: ${event}`] : []),
      ...(id ? [`id: ${id}`] : []),
      ...textOf(data)
        .split('\n')
        .map((line) => `data: ${line}`),
    ]
    return Buffer.from(`${fields.join('\n')}\n\n`)
  },
}

/** Parses a frame's JSON object, unless that would round an integer: a replay must send the same digits. */
export function frameData(text: string): Frame['data'] {
  const parsed = objectOrText(text)
  return isObject(parsed) ? parsed : text
}
