import { TracegateError } from '../util/errors.ts'
import { asObject, asObjects, asString, isObject, type Json, type JsonObject } from '../util/json.ts'
import { callWith, toolOutput } from './calls/bodies.ts'
import { type Activity, eventsOf, type Operation } from './calls/operation.ts'
import { TraceGroups } from './calls/traces.ts'
import { decoded, langChainUsage, timesOf, usageOf } from './fields.ts'
import { type Importer, idOf } from './importer.ts'
import { readHead } from './messages/head.ts'
import { strangersIn } from './messages/shape.ts'
import { isMessage } from './messages.ts'
import { labelOf } from './spans/span.ts'

const LISTS = ['post', 'patch', 'runs']
const OTHER_TYPES = /^(?:chain|retriever|embedding|prompt|parser)$/

const isRun = (record: JsonObject): boolean =>
  'dotted_order' in record || (typeof record.run_type === 'string' && ('id' in record || 'run_id' in record))

/** LangSmith's runs: one a record with its children, a page of its API, or what its clients upload. */
export const langsmith: Importer = {
  recognizes: (record) => isRun(record) || LISTS.some((name) => asObjects(record[name]).some(isRun)),

  open() {
    const traces = new TraceGroups(operationsOf)
    /** Adds a run and its children. `parent` gives the ids that a nested run may not name itself. */
    function add(given: Json, where: string, parent?: { id?: string; traceId: string }): void {
      const { child_runs, ...run } = asObject(given)
      const id = idOf(run.id, run.run_id)
      // `dotted_order` starts with the root run's time and id.
      const root = /^\w+Z([\da-f-]{36})/.exec(asString(run.dotted_order))?.[1]
      const traceId = parent?.traceId ?? idOf(run.trace_id, root, run.parent_run_id, id) ?? ''
      traces.add(traceId, { parent_run_id: parent?.id, ...run }, where, asObjects(child_runs).length > 0)
      for (const child of [child_runs ?? []].flat()) add(child, where, { id, traceId })
    }
    return {
      finish: () => traces.rest(),
      push(record, where) {
        const stray = !isRun(record) && strangersIn(record, LISTS).find((name) => holdsRuns(record[name]))
        if (stray)
          throw new TracegateError(
            'input',
            `${where} has LangSmith runs under "${stray}". Name the list "runs".`,
          )
        const runs = isRun(record) ? [record] : LISTS.flatMap((name): Json[] => [record[name] ?? []].flat())
        for (const run of runs) add(run, where)
        return traces.finished()
      },
    }
  },
}

const holdsRuns = (value: Json | undefined): boolean => asObjects([value].flat()).some(isRun)

/** A client uploads part of a run at its start and the rest at its end, so the pieces are merged. */
function operationsOf(pieces: JsonObject[]): Operation[] {
  const runs = new Map<unknown, JsonObject>()
  for (const piece of pieces) {
    const id = idOf(piece.id, piece.run_id) ?? piece
    const known = runs.get(id) ?? {}
    const isEmpty = (value: Json | undefined): boolean =>
      !value || (isObject(value) && !Object.keys(value).length)
    const given = Object.entries(piece).filter(([name, value]) => !(name in known && isEmpty(value)))
    runs.set(id, { ...known, ...Object.fromEntries(given) })
  }
  const parents = new Set([...runs.values()].map((run) => idOf(run.parent_run_id)))
  return [...runs.values()].map((run) => {
    const id = idOf(run.id, run.run_id)
    const label = labelOf('run', run.name)
    return {
      id,
      parent: idOf(run.parent_run_id),
      label,
      ...timesOf(run.start_time, run.end_time),
      error: asString(run.error).split('\n', 1)[0] || undefined,
      ...activityOf(run, label, id !== undefined && parents.has(id)),
    }
  })
}

function activityOf(run: JsonObject, label: string, hasChildren: boolean): Activity {
  const type = asString(run.run_type)
  const [inputs, outputs] = [decoded(run.inputs), unwrapped(decoded(run.outputs))]
  if (Object.values(run).some(holdsRuns))
    return { kind: 'unread', what: `${label} has runs outside its "child_runs"` }
  if (type === 'tool') {
    // The AI SDK's tools take the call's id in a second argument.
    const [input = unwrapped(inputs), options] = [asObject(inputs).args].filter(Array.isArray).flat()
    const callId = idOf(asObject(options).toolCallId)
    return {
      kind: 'tool',
      callId,
      name: asString(run.name),
      input: decoded(input),
      output: toolOutput(outputs),
    }
  }
  if (OTHER_TYPES.test(type)) {
    // A run's tokens include its children's.
    const calledModel =
      Boolean(run.total_tokens ?? asObject(run.token_usage).total_tokens) && type === 'chain'
    const hasMessages = [asObject(outputs).messages].flat().some(isMessage) && !run.parent_run_id
    return calledModel || (hasMessages && !hasChildren) ? { kind: 'wrapper', calledModel } : { kind: 'other' }
  }
  if (type !== 'llm') return { kind: 'unread', what: `${label} has no known run_type` }

  const extra = asObject(decoded(run.extra))
  const metadata = asObject(extra.metadata ?? run.custom_metadata)
  const parameters = asObject(extra.invocation_params)
  const { prompts } = asObject(inputs)
  const call = callWith(Array.isArray(prompts) ? prompts : inputs, outputs)
  const hasTools = eventsOf(call.request).some(({ name }) => name === 'tools')
  const tools = hasTools ? [] : readHead({ tools: parameters.tools ?? asObject(extra.options).tools })
  const totals = asObject(run.token_usage ?? run)
  return {
    ...call,
    request: [{ isFromModel: false, events: tools }, ...call.request],
    isContinuation: call.isContinuation || Boolean(parameters.previous_response_id),
    response: {
      model: asString(metadata.ls_model_name ?? asObject(inputs).model) || undefined,
      usage:
        langChainUsage(asObject(outputs).usage_metadata ?? metadata.usage_metadata) ??
        usageOf({ input: totals.prompt_tokens, output: totals.completion_tokens }),
    },
    fix: 'Export finished runs with their inputs and outputs',
  }
}

/** Unwraps a lone `input` or `output` field. LangSmith stores only objects, so its clients wrap other values. */
function unwrapped(value: Json | undefined): Json | undefined {
  const [name, ...others] = Object.keys(asObject(value))
  return name && !others.length && /^(?:input|outputs?)$/.test(name)
    ? asObject(value)[name]
    : (value ?? undefined)
}
