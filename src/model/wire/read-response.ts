import { createParser } from 'eventsource-parser'
import { MAX_LINE_LENGTH, tooLong } from '../../trace/jsonl.ts'
import { isTracegateError, messageOf, TracegateError } from '../../util/errors.ts'
import { asObject, checkDepth, isObject, type JsonObject, tryParseJson } from '../../util/json.ts'
import { oneLine } from '../../util/text.ts'
import { type Delta, type Reply, streamFailure, type WireFormat } from './format.ts'

export interface ReadResponse {
  /** The response as it was sent. */
  text: string
  /** The whole reply in the provider's own shape, even if it was streamed. */
  body: JsonObject
  reply: Reply
}

/** Reads a successful response to its end, streamed or not. Anything short of a whole reply is an error. */
export async function readResponse(
  format: WireFormat,
  response: Response,
  onDelta?: (delta: Delta) => void,
): Promise<ReadResponse> {
  const assembler = format.assembler(onDelta)
  let streamed = false
  let text = ''
  const parser = createParser({
    onEvent({ event, data }) {
      streamed = true
      // llama.cpp marks an error only by the event's name.
      if (event === 'error')
        throw streamFailure(asObject(tryParseJson(data)).error ?? tryParseJson(data) ?? data)
      if (data && data !== '[DONE]') assembler.push(parseBody(data))
    },
  })

  try {
    for await (const piece of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      text += piece
      if (text.length > MAX_LINE_LENGTH) throw tooLong("The model's reply")
      parser.feed(piece)
    }
  } catch (error) {
    throw isTracegateError(error) ? error : brokeOff(` (${messageOf(error)})`)
  }
  // A last event may lack its closing blank line.
  if (/(?:\}\s*|\[DONE\])$/.test(text.slice(-20))) parser.feed('\n\n')

  const body = streamed ? assembler.finish() : parseBody(text)
  if (!body) throw brokeOff('')
  if (body.error) throw streamFailure(body.error)
  const reply = format.readReply(body)
  if (!reply) throw notAReply(text)
  return { text, body, reply }
}

function parseBody(text: string): JsonObject {
  const body = tryParseJson(text)
  if (!isObject(body)) throw notAReply(text)
  checkDepth(body, "The model's reply")
  return body
}

function brokeOff(cause: string): TracegateError {
  return new TracegateError('provider', `The model's reply broke off before its end${cause}. Try again.`)
}

function notAReply(text: string): TracegateError {
  return new TracegateError(
    'provider',
    `The endpoint answered with something that is not a model reply: "${oneLine(text, 160)}". Check the base URL and the model's "api".`,
  )
}
