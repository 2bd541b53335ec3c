import { field } from '../providers/gemini/request.ts'
import { TracegateError } from '../util/errors.ts'
import { asObject, asObjects, asString, isObject, type Json, type JsonObject } from '../util/json.ts'
import type { Operation } from './calls/operation.ts'
import { TraceGroups } from './calls/traces.ts'
import { decoded, timesOf } from './fields.ts'
import { type Importer, idOf } from './importer.ts'
import { readSpan } from './spans/conventions.ts'
import { labelOf } from './spans/span.ts'

const TYPE = /^(?:GENERATION|SPAN|EVENT|AGENT|TOOL|CHAIN|RETRIEVER|EVALUATOR|EMBEDDING|GUARDRAIL)$/

const isObservation = (record: JsonObject): boolean =>
  'parentObservationId' in record ||
  'parent_observation_id' in record ||
  (TYPE.test(asString(record.type)) && Boolean(field(record, 'traceId') && field(record, 'startTime')))

/** A record's observations. A downloaded trace lists them twice, and only the outer list has their content. */
const listIn = (record: JsonObject): Json[] | undefined =>
  [record.observations, record.data, asObject(record.trace).observations].find(
    (list): list is Json[] => Array.isArray(list) && asObjects(list).some(isObservation),
  )

/** A page of the API's list of traces has only the ids of their observations. */
const isBareTrace = (record: JsonObject): boolean =>
  'htmlPath' in record && Array.isArray(record.observations)

/** Langfuse's observations: one a record, a page of its API, or a trace with its own. */
export const langfuse: Importer = {
  recognizes: (record) =>
    isObservation(record) ||
    listIn(record) !== undefined ||
    [record, ...asObjects(record.data)].some(isBareTrace),

  open() {
    const traces = new TraceGroups<Operation>((operations) => [
      // Remove duplicates: pages overlap if the list grew while it was being fetched.
      ...new Map(operations.map((operation) => [operation.id ?? operation, operation])).values(),
    ])
    return {
      finish: () => traces.rest(),
      continues: ({ data, meta }) => Array.isArray(data) && !data.length && isObject(meta),
      push(record, where) {
        const list = isObservation(record) ? [record] : listIn(record)
        if (!list && [record, ...asObjects(record.data)].some(isBareTrace))
          throw new TracegateError(
            'input',
            `${where} holds Langfuse traces without their observations. Export the observations, or download each trace.`,
          )
        const shared = idOf(asObject(record.trace).id, record.observations ? record.id : undefined)
        for (const item of list ?? []) {
          const observation = asObject(item)
          const traceId = idOf(field(observation, 'traceId')) ?? shared ?? ''
          traces.add(traceId, readObservation(observation), where, shared !== undefined)
        }
        return traces.finished()
      },
    }
  },
}

function readObservation(observation: JsonObject): Operation {
  const get = (name: string): Json | undefined => field(observation, name)
  const metadata = asObject(decoded(observation.metadata))
  // Langfuse keeps the original span's attributes in `metadata`, nested or with a prefix.
  const prefixed = Object.entries(metadata).filter(([key]) => key.startsWith('attributes.'))
  const kept = {
    ...asObject(decoded(metadata.attributes)),
    ...Object.fromEntries(prefixed.map(([key, value]) => [key.slice('attributes.'.length), value])),
  }
  const usage = asObject(decoded(get('usageDetails')))
  const input = observation.input || undefined
  const output = observation.output === '' ? undefined : observation.output
  const totals = { input: asObject(observation.usage).input, output: asObject(observation.usage).output }
  const isGenAi = 'gen_ai.operation.name' in kept
  return readSpan({
    id: idOf(observation.id),
    parent: idOf(get('parentObservationId')),
    name: asString(observation.name),
    label: labelOf('observation', observation.name),
    ...timesOf(get('startTime'), get('endTime')),
    error: observation.level === 'ERROR' ? asString(get('statusMessage')) || 'error' : undefined,
    events: [],
    attributes: {
      // Langfuse moved these attributes to the observation's `input` and `output`, so they are put back.
      ...('openinference.span.kind' in kept && { 'input.value': input, 'output.value': output }),
      ...(isGenAi &&
        Array.isArray(decoded(input)) && {
          'gen_ai.input.messages': input,
          'gen_ai.output.messages': output,
        }),
      ...kept,
      'langfuse.observation.type': asString(observation.type) || 'unknown',
      'langfuse.observation.input': input,
      'langfuse.observation.output': output,
      'langfuse.observation.model.name': observation.model || get('providedModelName'),
      'langfuse.observation.usage_details': Object.keys(usage).length ? usage : totals,
    },
  })
}
