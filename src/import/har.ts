import { readRequest } from '../conversations/request.ts'
import { recognizeCall } from '../providers/providers.ts'
import { replyReader } from '../providers/reply-reader.ts'
import type { CredentialPlace } from '../trace/credential-names.ts'
import { isCredential } from '../trace/credential-values.ts'
import type { EventBody } from '../trace/events.ts'
import { Redactor } from '../trace/redact.ts'
import { TracegateError } from '../util/errors.ts'
import {
  asObject,
  asString,
  checkDepth,
  isObject,
  type Json,
  type JsonObject,
  tryParseJson,
} from '../util/json.ts'
import { type Activity, eventsOf, isUnread, type Operation } from './calls/operation.ts'
import { writeTrace } from './calls/write.ts'
import { countOf, toMs } from './fields.ts'
import { bytesOf, headerOf, pairsOf } from './har/body.ts'
import { runsIn } from './har/runs.ts'
import { type Importer, unread } from './importer.ts'
import { readRequest as readMessages, readResponse, type Said } from './messages.ts'
import { MODEL_URL } from './spans/conventions.ts'

const CHECKED_APIS =
  /^(?:openai(?:-responses)?|(?:vertex-|bedrock-)?anthropic|gemini(?:-array)?|bedrock-converse)$/
const NO_BODIES = 'Save the HAR file with content'

/** An HTTP Archive. Its requests to model APIs are read as the gateway would have read them. */
export const har: Importer = {
  recognizes: ({ log }) => Array.isArray(asObject(log).entries),
  open: () => ({
    push({ log }, where) {
      const entries = (asObject(log).entries as Json[]).map(asObject)
      const operations = entries.map(readEntry)
      // Entries are listed in the order that they started, so one with no time gets the previous entry's end.
      for (const [index, operation] of operations.entries())
        if (!operation.start) operation.start = operation.end = operations[index - 1]?.end ?? 1
      const runs = runsIn(operations)
      const traces = runs.flatMap((run, index) =>
        writeTrace({ id: undefined, where: runs.length > 1 ? `${where}[${index}]` : where, operations: run }),
      )
      if (!traces.length)
        throw new TracegateError(
          'input',
          `${where} is a HAR file with no request to a model's API. Record the process that calls the model, which is usually the server and not the browser.`,
        )
      // Headers never enter a trace, but a message may repeat a credential from one.
      const redactor = new Redactor()
      for (const key of new Set(entries.flatMap(credentialsIn))) redactor.addKey(key)
      for (const trace of traces) trace.events = trace.events.map((event) => redactor.event(event))
      return traces
    },
  }),
}

function readEntry(entry: JsonObject, index: number): Operation {
  const label = `request ${index + 1}`
  const start = toMs(entry.startedDateTime)
  const [request, response] = [asObject(entry.request), asObject(entry.response)]
  const { status } = response
  // Browsers log status 0 if there was no response.
  const error = typeof status === 'number' && (status < 200 || status >= 300) ? `HTTP ${status}` : undefined
  const end = start + Math.max(0, countOf(entry.time))
  return { label, start, end, error, ...activityOf(request, error ? undefined : response, label) }
}

function activityOf(request: JsonObject, response: JsonObject | undefined, label: string): Activity {
  const [method, address] = [asString(request.method).toUpperCase(), asString(request.url)]
  if (!/^[A-Z-]+$/.test(method) || !URL.canParse(address))
    return { kind: 'unread', what: `${label} has no method or no URL` }
  const url = new URL(address)
  const text = bytesOf(asObject(request.postData), headerOf(request, 'content-encoding')).toString()
  const body = method === 'POST' ? asObject(tryParseJson(text)) : {}
  checkDepth(body, `The body of ${label}`)
  const headers = new Headers(
    pairsOf(request.headers).filter(([name, value]) => /^[\w-]+$/.test(name) && /^[ -~]*$/.test(value)),
  )
  const isInOrder = !body.messages || (Array.isArray(body.messages) && body.messages.every(isObject))
  const call = isInOrder ? recognizeCall(method, { url, headers, body }) : undefined
  if (!call) {
    const mayBeCall =
      (method === 'POST' && MODEL_URL.test(url.pathname)) || (body.model && (body.messages ?? body.contents))
    if (!mayBeCall || !response) return { kind: 'other' }
    const what = text
      ? 'may be a model call to an API that tracegate does not know'
      : `has no body. ${NO_BODIES}`
    return { kind: 'unread', what: `${label} ${what}` }
  }
  const { api } = call
  if (!api.conversation) return { kind: 'other' }

  const { parts, isContinuation } = readRequest(api.conversation, api.normalize?.(body) ?? body)
  // A provider's reader silently skips unknown parts. The importer's readers report them, so they run too.
  const unknownIn = (read: (body: Json) => Said[], body: JsonObject): EventBody[] =>
    CHECKED_APIS.test(api.name) ? eventsOf(read(body)).filter(isUnread) : []
  parts[0]?.events.push(...unknownIn(readMessages, body))
  const sent = { kind: 'model', request: parts, isContinuation, listsTools: true, fix: NO_BODIES } as const
  const content = asObject(response?.content)
  const bytes = bytesOf(content, headerOf(response ?? {}, 'content-encoding'))
  if (!response || !bytes.length) return { ...sent, reply: [], response: { model: call.model } }
  try {
    const reader = replyReader(api, headerOf(response, 'content-type') || asString(content.mimeType))
    reader.feed(bytes)
    const whole = reader.end()
    const { blocks, model = call.model, ...rest } = whole.reply
    const events = [...blocks, ...unknownIn(readResponse, whole.body)]
    return { ...sent, reply: [{ isFromModel: true, events }], response: { model, ...rest } }
  } catch (error) {
    if (!(error instanceof TracegateError)) throw error
    const events = [unread('content', `the response to ${label} is incomplete, or is not a model reply`)]
    return { ...sent, reply: [{ isFromModel: true, events }], response: { model: call.model } }
  }
}

function credentialsIn({ request }: JsonObject): string[] {
  const { url, headers, cookies } = asObject(request)
  const address = URL.canParse(asString(url)) ? new URL(asString(url)) : undefined
  const valuesOf = (pairs: [string, string][], place: CredentialPlace): string[] =>
    pairs
      .filter(([name, value]) => isCredential(name, value, place))
      .map(([, value]) => value.replace(/^(?:Bearer|Basic) /i, ''))
  return [
    ...valuesOf(pairsOf(headers), 'header'),
    ...valuesOf(pairsOf(cookies), 'cookie'),
    ...valuesOf([...(address?.searchParams ?? [])], 'query'),
    address?.password ?? '',
  ]
}
