import { isObject, textOf, tryParseJson } from '../util/json.ts'
import type { Framing } from './api.ts'
import { frameData } from './server-sent-events.ts'

/** One JSON object a line. */
export const jsonLines: Framing = {
  contentType: 'application/x-ndjson',

  reader(onFrame) {
    const decoder = new TextDecoder()
    let unfinished = ''
    return {
      feed(bytes) {
        const lines = decoder.decode(bytes, { stream: true }).split('\n')
        lines[0] = unfinished + lines[0]
        unfinished = lines.pop() ?? ''
        for (const line of lines) if (line.trim()) onFrame({ data: frameData(line) })
      },
      // A last line may lack its line break.
      end() {
        if (isObject(tryParseJson(unfinished))) onFrame({ data: frameData(unfinished) })
      },
    }
  },

  write: ({ data }) => Buffer.from(`${textOf(data)}\n`),
}
