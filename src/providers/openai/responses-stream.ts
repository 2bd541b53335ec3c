import { asObject, asObjects, asString, type JsonObject } from '../../util/json.ts'
import type { Assembler, Delta, Frame } from '../api.ts'
import { streamFailure } from '../content.ts'

const DELTA_TYPES = new Map<unknown, Delta['type']>([
  ['response.output_text.delta', 'text'],
  ['response.reasoning_summary_text.delta', 'thinking'],
  ['response.reasoning_text.delta', 'thinking'],
])

export function responsesAssembler(onDelta?: (delta: Delta) => void): Assembler {
  const items: JsonObject[] = []
  let response: JsonObject | undefined

  return {
    push(event) {
      if (event.type === 'error' || event.error) throw streamFailure(event.error ?? event)
      if (event.type === 'response.failed') throw streamFailure(asObject(event.response).error)
      const type = DELTA_TYPES.get(event.type)
      if (type && event.delta) onDelta?.({ type, text: asString(event.delta) })
      if (event.type === 'response.output_item.done') items.push(asObject(event.item))
      if (event.type === 'response.completed' || event.type === 'response.incomplete') {
        response = asObject(event.response)
      }
    },
    // Some servers leave the items out of the closing event.
    finish: () =>
      response && !asObjects(response.output).length ? { ...response, output: items } : response,
  }
}

export function responsesFrames(body: JsonObject): Frame[] {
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
