import { crc32 } from 'node:zlib'
import { TracegateError } from '../../util/errors.ts'
import { asObject, asString, isObject, textOf } from '../../util/json.ts'
import type { Frame, Framing } from '../api.ts'
import { frameData } from '../server-sent-events.ts'

// A message is its length, its headers' length, a checksum of those, its headers, its payload, and a checksum.
const PRELUDE = 12
const CHECKSUM = 4
const STRING_TYPE = 7
/** The length of a header's value, by type number. Undefined for bytes and strings, which carry their own. */
const VALUE_LENGTHS = [0, 0, 1, 2, 4, 8, undefined, undefined, 8, 16]

type MessageHeaders = Record<string, string | undefined>

/** AWS's binary event stream. A frame holds the payload as JSON, and a `chunk` without its base64 wrapping. */
export const eventStream: Framing = {
  contentType: 'application/vnd.amazon.eventstream',

  reader(onFrame) {
    let unread = Buffer.alloc(0)
    return {
      feed(bytes) {
        unread = Buffer.concat([unread, bytes])
        while (unread.length >= PRELUDE) {
          verify(unread.subarray(0, PRELUDE))
          const length = unread.readUInt32BE(0)
          if (unread.length < length) return
          const message = unread.subarray(0, length)
          unread = unread.subarray(length)
          verify(message)
          const payloadStart = PRELUDE + message.readUInt32BE(4)
          const headers = readHeaders(message.subarray(PRELUDE, payloadStart))
          onFrame(toFrame(headers, message.toString('utf8', payloadStart, length - CHECKSUM)))
        }
      },
      end() {},
    }
  },

  write(frame) {
    const [headers, payload] = fromFrame(frame)
    const [head, body] = [writeHeaders(headers), Buffer.from(payload)]
    const lengths = Buffer.concat([
      uint32(PRELUDE + head.length + body.length + CHECKSUM),
      uint32(head.length),
    ])
    return withChecksum(Buffer.concat([withChecksum(lengths), head, body]))
  },
}

function toFrame(headers: MessageHeaders, payload: string): Frame {
  const code = headers[':error-code']
  if (code) return { event: 'error', code, data: { message: headers[':error-message'] ?? '' } }
  let data = frameData(payload)
  if (isObject(data)) {
    // `p` is random padding, which every client drops.
    const { p, ...rest } = data
    data = rest
  }
  const exception = headers[':exception-type']
  if (exception) return { event: 'error', exception, data }
  const event = headers[':event-type']
  if (event !== 'chunk') return { event, data }
  return { event, data: frameData(Buffer.from(asString(asObject(data).bytes), 'base64').toString()) }
}

function fromFrame({ event, code, exception, data }: Frame): [MessageHeaders, payload: string] {
  if (code) {
    const message = asString(asObject(data).message)
    return [{ ':error-code': asString(code), ':error-message': message, ':message-type': 'error' }, '']
  }
  const kind = exception
    ? { ':exception-type': asString(exception), ':message-type': 'exception' }
    : { ':event-type': event, ':message-type': 'event' }
  const payload = event === 'chunk' ? { bytes: Buffer.from(textOf(data)).toString('base64') } : data
  return [{ ...kind, ':content-type': 'application/json' }, textOf(payload)]
}

function readHeaders(bytes: Buffer): MessageHeaders {
  const headers: MessageHeaders = {}
  for (let at = 0; at < bytes.length; ) {
    const nameEnd = at + 1 + bytes.readUInt8(at)
    const name = bytes.toString('utf8', at + 1, nameEnd)
    const type = bytes.readUInt8(nameEnd)
    at = nameEnd + 1 + (VALUE_LENGTHS[type] ?? 2 + bytes.readUInt16BE(nameEnd + 1))
    if (type === STRING_TYPE) headers[name] = bytes.toString('utf8', nameEnd + 3, at)
  }
  return headers
}

function writeHeaders(headers: MessageHeaders): Buffer {
  return Buffer.concat(
    Object.entries(headers).flatMap(([name, text]) => {
      if (text === undefined) return []
      const value = Buffer.from(text)
      return [
        Buffer.of(name.length),
        Buffer.from(name),
        Buffer.of(STRING_TYPE),
        uint32(value.length).subarray(2),
        value,
      ]
    }),
  )
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4)
  bytes.writeUInt32BE(value)
  return bytes
}

const withChecksum = (bytes: Buffer): Buffer => Buffer.concat([bytes, uint32(crc32(bytes))])

function verify(bytes: Buffer): void {
  const end = bytes.length - CHECKSUM
  if (bytes.length >= PRELUDE && crc32(bytes.subarray(0, end)) === bytes.readUInt32BE(end)) return
  throw new TracegateError(
    'provider',
    "The model's reply is corrupt: an event's checksum is wrong. Try again.",
  )
}
