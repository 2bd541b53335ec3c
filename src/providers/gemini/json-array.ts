import { asString, textOf } from '../../util/json.ts'
import type { Framing } from '../api.ts'
import { frameData } from '../server-sent-events.ts'

/**
 * A streamed JSON array of objects. Each frame stores the preceding bracket or comma in `before`. A last frame with no
 * data closes the array. A body that is not an array has no frames.
 */
export const jsonArray: Framing = {
  contentType: 'application/json',

  reader(onFrame) {
    const decoder = new TextDecoder()
    let isArray: boolean | undefined
    let before = ''
    let item = ''
    let depth = 0
    let isInString = false
    let isEscaped = false

    function readBetweenItems(character: string): void {
      if (!character.trim()) return
      isArray ??= character === '['
      if (character === ']') onFrame({ before: `${before}]`, data: '' })
      else if (character === '{') [item, depth] = [character, 1]
      else before = character
    }

    function readInItem(character: string): void {
      item += character
      if (isEscaped) isEscaped = false
      else if (character === '\\') isEscaped = true
      else if (character === '"') isInString = !isInString
      else if (!isInString && character === '{') depth++
      else if (!isInString && character === '}' && --depth === 0) {
        onFrame({ before, data: frameData(item) })
        before = ''
      }
    }

    return {
      feed(bytes) {
        for (const character of decoder.decode(bytes, { stream: true })) {
          if (isArray === false) return
          if (depth) readInItem(character)
          else readBetweenItems(character)
        }
      },
      end() {},
    }
  },

  write: ({ before, data }) => Buffer.from(`${asString(before)}${textOf(data)}\n`),
}
