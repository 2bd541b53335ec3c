import { Conversations } from '../gateway/conversations.ts'
import { type Exchange, ExchangePacker, type Request, toRequest } from '../gateway/exchanges.ts'
import { sendMetered } from '../gateway/meter.ts'

import type { ChatApi } from '../providers/api.ts'
import { PLACEHOLDER_KEY } from '../providers/env.ts'
import { isLoopback, missingKey, providerError } from '../providers/provider-error.ts'
import { apiNamed } from '../providers/providers.ts'
import type { EventBody } from '../trace/events.ts'
import { isTracegateError, messageOf } from '../util/errors.ts'
import { asString, tryParseJson } from '../util/json.ts'
import type { ModelCall } from './intercept.ts'
import type { Answered, CallHandler } from './own-agent.ts'
import type { LiveSession } from './session.ts'
import type { WireFaults } from './wire-faults.ts'

/** Passes an agent's calls on to the model, and writes them down. */
export class CallRecorder implements CallHandler {
  readonly isSpent = true
  readonly #session: LiveSession
  readonly #faults: WireFaults
  readonly #reader = new Conversations()
  readonly #packer: ExchangePacker
  /** Failed requests by their body. The agent's own retry of one takes it off the list. */
  readonly #failures = new Map<string, Error>()
  /** Requests that the endpoint rejected as invalid. An agent may correct one: with the same model and first message. */
  #rejections: { key: string; exchange: Exchange }[] = []

  constructor(session: LiveSession, faults: WireFaults) {
    this.#session = session
    this.#faults = faults
    this.#packer = new ExchangePacker(session.log.events)
  }

  async answer(call: ModelCall): Promise<Answered> {
    const { api, url, headers } = call
    const { calls, redactor } = this.#session
    const format = apiNamed(api) as ChatApi
    const faulted = this.#faults.apply(call.body)
    const body = faulted ?? call.body
    const model = asString(body.model)
    const key = JSON.stringify(body)

    const credential =
      headers.get('x-api-key') ?? headers.get('api-key') ?? headers.get('authorization')?.replace(/^\w+ /, '')
    if (credential === PLACEHOLDER_KEY && !isLoopback(url)) throw missingKey(api, model)
    redactor.addKey(credential)
    const request = redactor.value(toRequest(format, body, url))
    const fail = (status: number | undefined, detail: string): void => {
      this.#failures.set(key, providerError({ api, model, url, status, detail }))
    }
    try {
      const { response, read } = await sendMetered({ api: format, model }, calls, () =>
        call.forward(calls.signal, faulted),
      )
      if (!response.ok) {
        const { status } = response
        const text = await response.text()
        fail(status, text)
        if (status === 400 || status === 422) {
          this.#rejections.push({ key, exchange: { request, status, response: tryParseJson(text) ?? text } })
        }
        return { response: copyOf(response, text) }
      }

      const chunks: Uint8Array[] = []
      const { body: replyBody, reply, response: data } = await read((bytes) => chunks.push(bytes))
      const text = Buffer.concat(chunks).toString()
      this.#failures.delete(key)
      this.#recordRejections(key, request)
      this.#emit(
        this.#reader
          .sent({ format: format.conversation, request: body, role: 'agent', inputs: [] })(data, reply.blocks)
          .map((event) => this.#faults.annotate(event)),
      )
      this.#record({ request, response: replyBody })
      return {
        response: copyOf(response, text),
        reply: { ...reply, position: this.#session.log.events.length },
      }
    } catch (error) {
      if (isTracegateError(error, 'provider')) this.#failures.set(key, error)
      else fail(undefined, messageOf((error as Error).cause ?? error))
      throw error
    }
  }

  check(): void {
    for (const failure of this.#failures.values()) throw failure
  }

  finish(): void {}

  #recordRejections(succeeded: string, corrected: Request): void {
    const topicOf = ({ fields, messages }: Request): string => JSON.stringify([fields.model, messages[0]])
    const forgiven = this.#rejections.filter(
      ({ exchange }) => topicOf(exchange.request) === topicOf(corrected),
    )
    this.#rejections = this.#rejections.filter((rejection) => !forgiven.includes(rejection))
    for (const { key, exchange } of forgiven) {
      this.#failures.delete(key)
      if (key !== succeeded) this.#record(exchange)
    }
  }

  #record(exchange: Exchange): void {
    const response = this.#session.redactor.value(exchange.response)
    this.#emit([{ name: 'exchange', data: this.#packer.pack({ ...exchange, response }) }])
  }

  #emit(events: EventBody[]): void {
    for (const event of events) this.#session.log.emit(event)
  }
}

/** The response again, now that its body has been read. */
function copyOf({ status, statusText, headers: original }: Response, text: string): Response {
  const headers = new Headers(original)
  for (const name of ['content-encoding', 'content-length']) headers.delete(name)
  return new Response(text, { status, statusText, headers })
}
