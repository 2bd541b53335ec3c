import { encodeEventStreamFrame, encodeEventStreamMessage } from '@copilotkit/aimock'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { JsonObject } from '../util/json.ts'
import type { Frame, Framing } from './api.ts'
import { eventStream } from './bedrock/event-stream.ts'
import { jsonArray } from './gemini/json-array.ts'
import { jsonLines } from './json-lines.ts'

function read(framing: Framing, bytes: Uint8Array, size = bytes.length): Frame[] {
  const frames: Frame[] = []
  const reader = framing.reader((frame) => frames.push(frame))
  for (let start = 0; start < bytes.length; start += size) reader.feed(bytes.subarray(start, start + size))
  reader.end()
  return frames
}

const text = fc.string({ unit: fc.constantFrom(...'a"\\{}[],\né😀') })
const objects = fc.array(fc.record({ text, nested: fc.record({ list: fc.array(text) }) }), { minLength: 1 })

test.for<[string, Framing, (list: JsonObject[]) => Frame[]]>([
  ['JSON lines', jsonLines, (list) => list.map((data) => ({ data }))],
  [
    'a JSON array',
    jsonArray,
    (list) => [
      ...list.map((data, index) => ({ before: index ? ',' : '[', data })),
      { before: ']', data: '' },
    ],
  ],
  [
    "AWS's event stream",
    eventStream,
    (list) => [
      ...list.flatMap((data) => [
        { event: 'chunk', data },
        { event: 'unheardOf', data },
      ]),
      { event: 'error', exception: 'throttlingException', data: { message: 'Slow down' } },
      { event: 'error', code: 'InternalFailure', data: { message: 'Sorry' } },
    ],
  ],
])('%s gives back the frames that were written, however its bytes are split', ([, framing, framesOf]) => {
  fc.assert(
    fc.property(objects, fc.integer({ min: 1, max: 40 }), (list, size) => {
      const frames = framesOf(list)
      expect(read(framing, Buffer.concat(frames.map(framing.write)), size)).toEqual(frames)
    }),
  )
})

test('a last JSON line needs no line break, but must be whole', () => {
  expect(read(jsonLines, Buffer.from('{"a":1}\r\n\n{"a":2}'))).toEqual([
    { data: { a: 1 } },
    { data: { a: 2 } },
  ])
  expect(read(jsonLines, Buffer.from('{"a":1}\n{"a":'))).toEqual([{ data: { a: 1 } }])
})

test('a JSON object is no array of frames', () => {
  expect(read(jsonArray, Buffer.from(' {"candidates":[{}]}'))).toEqual([])
})

test("an event stream's chunk is stored decoded, with its long integers whole", () => {
  const chunk = (json: string) => encodeEventStreamMessage('chunk', { bytes: btoa(json), p: 'abc' })
  expect(read(eventStream, Buffer.concat([chunk('{"a":1}'), chunk('{"a":7300000000000000123}')]))).toEqual([
    { event: 'chunk', data: { a: 1 } },
    { event: 'chunk', data: '{"a":7300000000000000123}' },
  ])
})

test('an event stream with any byte changed gives no frame', () => {
  const message = encodeEventStreamFrame({ ':event-type': 'metadata' }, Buffer.from('{}'))
  for (const index of message.keys()) {
    const changed = Buffer.from(message.map((byte, at) => (at === index ? byte ^ 1 : byte)))
    // A longer length waits for bytes that never come, which is a reply that broke off.
    if (changed.readUInt32BE(0) > changed.length) expect(read(eventStream, changed)).toEqual([])
    else expect(() => read(eventStream, changed)).toThrow('corrupt')
  }
})
