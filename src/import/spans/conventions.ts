import { asObject, asString } from '../../util/json.ts'
import { type Activity, eventsOf, isUnread, type Operation } from '../calls/operation.ts'
import { unread } from '../importer.ts'
import { adk } from './adk.ts'
import { aiSdk } from './ai-sdk.ts'
import { anyAgent } from './any-agent.ts'
import { genAi } from './gen-ai.ts'
import { langfuse } from './langfuse.ts'
import { mastra } from './mastra.ts'
import { openInference } from './openinference.ts'
import type { Convention, Span } from './span.ts'

/** The first convention that reads a span completely is used. If none does, the first that recognizes it is used. */
const CONVENTIONS: Convention[] = [mastra, aiSdk, adk, anyAgent, openInference, genAi, langfuse]

const MODEL_ATTRIBUTE =
  /^(?:gen_ai\.(?:\w+\.messages|output$|prompt|completion|usage|choice|\w+\.message)|llm\.(?:\w+_messages|token_count|prompts)|ai\.(?:prompt|response))\b/
/** The URL paths of model APIs, limited to those that no other kind of service uses. */
export const MODEL_URL =
  /\/chat\/completions\b|\/v1\/(?:messages|responses)(?:\?|$)|[gG]enerateContent\b|\/model\/.+\/converse/

export function readSpan(span: Span): Operation {
  const { id, parent, label, start, end, error } = span
  let activity: Activity | undefined
  for (const convention of CONVENTIONS) {
    const read = convention(span)
    if (!activity || (read?.kind === activity.kind && isWhole(read))) activity = read
    if (activity && isWhole(activity)) break
  }
  activity ??= tellsOfModel(span) ? { kind: 'wrapper', calledModel: true } : { kind: 'other' }
  if (activity.kind === 'model' && span.isIncomplete) {
    const what = `${label} has lost attributes or events. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and OTEL_SPAN_EVENT_COUNT_LIMIT`
    activity.request.unshift({ isFromModel: false, events: [unread('part', what)] })
  }
  return { id, parent, label, start, end, error, ...activity }
}

function isWhole(activity: Activity): boolean {
  if (activity.kind === 'tool') return activity.output !== undefined
  if (activity.kind !== 'model') return true
  const [request, reply] = [eventsOf(activity.request), eventsOf(activity.reply)]
  return (
    request.some(({ name }) => name !== 'tools') && reply.length > 0 && ![...request, ...reply].some(isUnread)
  )
}

function tellsOfModel({ attributes, events }: Span): boolean {
  return (
    [...Object.keys(attributes), ...events.map(({ name }) => name)].some((key) =>
      MODEL_ATTRIBUTE.test(key),
    ) || // AWS's distribution moves the messages of any convention to a body of its own.
    events.some(({ body }) => asObject(asObject(body).output).messages) ||
    MODEL_URL.test(asString(attributes['url.full'] ?? attributes['http.url']))
  )
}

/** For a record whose attributes could not be parsed. */
export const mentionsModel = (text: string): boolean =>
  /"(?:gen_ai|llm|ai|openinference|langfuse|mastra|gcp\.vertex)\.\w/.test(text)
