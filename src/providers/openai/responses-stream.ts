import { asObject, asObjects, asString, isObject, type JsonObject } from '../../util/json.ts'
import type { Frame, StreamFormat } from '../api.ts'
import { streamFailure } from '../content.ts'

const LAST_EVENT = /^response\.(?:completed|incomplete|failed)$/
const THINKING_DELTA = /^response\.reasoning(?:_summary)?_text\.delta$/

export const responsesStream: StreamFormat = {
  assemble(events) {
    const { type, response } = events.findLast(({ type }) => LAST_EVENT.test(asString(type))) ?? {}
    if (type === 'response.failed') throw streamFailure(asObject(response).error)
    if (!isObject(response)) return undefined
    // Some servers leave the items out of the closing event.
    const items = events
      .filter(({ type }) => type === 'response.output_item.done')
      .map(({ item }) => asObject(item))
    return asObjects(response.output).length ? response : { ...response, output: items }
  },
  deltaOf({ type, delta }) {
    if (type === 'response.output_text.delta') return { text: asString(delta) }
    return THINKING_DELTA.test(asString(type)) ? { thinking: asString(delta) } : {}
  },
  framesOf: responsesFrames,
}

function responsesFrames(body: JsonObject): Frame[] {
  const opening = { ...body, status: 'in_progress', output: [], usage: null }
  const events: JsonObject[] = [
    { type: 'response.created', response: opening },
    { type: 'response.in_progress', response: opening },
    ...asObjects(body.output).flatMap((item, output_index) => {
      const [empty, pieces] = splitItem(item)
      return [
        { type: 'response.output_item.added', output_index, item: empty },
        ...pieces.map((piece) => ({ ...piece, output_index, item_id: item.id })),
        { type: 'response.output_item.done', output_index, item },
      ]
    }),
    { type: body.status === 'incomplete' ? 'response.incomplete' : 'response.completed', response: body },
  ]
  return events.map((event, sequence_number) => ({
    event: `${event.type}`,
    data: { ...event, sequence_number },
  }))
}

function splitItem(item: JsonObject): [empty: JsonObject, pieces: JsonObject[]] {
  if (item.type === 'function_call') {
    return [
      { ...item, arguments: '', status: 'in_progress' },
      grow('function_call_arguments', 'arguments', item),
    ]
  }
  if (item.type === 'custom_tool_call')
    return [{ ...item, input: '' }, grow('custom_tool_call_input', 'input', item)]
  if (item.type !== 'message' && item.type !== 'reasoning') return [item, []]

  const summary = asObjects(item.summary).flatMap((part, summary_index) =>
    partEvents('reasoning_summary_part', 'reasoning_summary_text', part).map((event) => ({
      ...event,
      summary_index,
    })),
  )
  const content = asObjects(item.content).flatMap((part, content_index) =>
    partEvents('content_part', `${part.type}`, part).map((event) => ({ ...event, content_index })),
  )
  return [{ ...item, summary: item.summary && [], content: item.content && [] }, [...summary, ...content]]
}

function partEvents(partName: string, textName: string, part: JsonObject): JsonObject[] {
  const field = part.type === 'refusal' ? 'refusal' : 'text'
  const annotations = asObjects(part.annotations).map((annotation, annotation_index) => ({
    type: 'response.output_text.annotation.added',
    annotation_index,
    annotation,
  }))
  return [
    {
      type: `response.${partName}.added`,
      part: { ...part, [field]: '', annotations: part.annotations && [] },
    },
    ...grow(textName, field, part),
    ...annotations,
    { type: `response.${partName}.done`, part },
  ]
}

function grow(name: string, field: string, owner: JsonObject): JsonObject[] {
  return [
    { type: `response.${name}.delta`, delta: owner[field] },
    { type: `response.${name}.done`, [field]: owner[field] },
  ]
}
