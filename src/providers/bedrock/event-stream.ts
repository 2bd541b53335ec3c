import { createRequire } from 'node:module'
import type { EventStreamCodec, Message } from '@smithy/eventstream-codec'
import { messageOf, TracegateError } from '../../util/errors.ts'
import { asObject, asString, isObject, textOf } from '../../util/json.ts'
import type { Frame, Framing } from '../api.ts'
import { frameData } from '../server-sent-events.ts'

const require = createRequire(import.meta.url)
let loaded: EventStreamCodec | undefined

/** Loaded on first use, since every worker loads every provider. */
function codec(): EventStreamCodec {
  if (loaded) return loaded
  const { EventStreamCodec } =
    require('@smithy/eventstream-codec') as typeof import('@smithy/eventstream-codec')
  loaded = new EventStreamCodec((bytes) => Buffer.from(bytes).toString(), Buffer.from)
  return loaded
}

type MessageHeaders = Record<string, string | undefined>

/** AWS's binary event stream. A frame holds the payload as JSON, and a `chunk` without its base64 wrapping. */
export const eventStream: Framing = {
  contentType: 'application/vnd.amazon.eventstream',

  reader(onFrame) {
    let unread = Buffer.alloc(0)
    return {
      feed(bytes) {
        unread = Buffer.concat([unread, bytes])
        // A message starts with its length.
        while (unread.length >= 4 && unread.length >= unread.readUInt32BE(0)) {
          const length = unread.readUInt32BE(0)
          const { headers, body } = decode(unread.subarray(0, length))
          unread = unread.subarray(length)
          const texts = Object.entries(headers).map(([name, { value }]) => [name, String(value)])
          onFrame(toFrame(Object.fromEntries(texts), Buffer.from(body).toString()))
        }
      },
      end() {},
    }
  },

  write(frame) {
    const [headers, payload] = fromFrame(frame)
    const typed = Object.entries(headers).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, { type: 'string', value }]],
    )
    return codec().encode({ headers: Object.fromEntries(typed), body: Buffer.from(payload) })
  },
}

function decode(bytes: Uint8Array): Message {
  try {
    return codec().decode(bytes)
  } catch (error) {
    throw new TracegateError('provider', `The model's reply is corrupt (${messageOf(error)}). Try again.`)
  }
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
