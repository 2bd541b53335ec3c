import { languageModel } from '../providers/ai-gateway/language-model.ts'
import { TracegateError } from '../util/errors.ts'
import { asObject, asObjects, isObject, type Json, type JsonObject } from '../util/json.ts'
import { decoded } from './fields.ts'
import { eachRecord, type Imported, type Importer, idOf } from './importer.ts'
import { readContent } from './messages/content.ts'
import { messagesIn, readRequest } from './messages.ts'
import { Transcript } from './transcript.ts'

const isStep = (value: Json | undefined): boolean =>
  isObject(value) && Array.isArray(value.content) && typeof value.finishReason === 'string' && !value.steps
const hasSteps = ({ steps }: JsonObject): boolean => Array.isArray(steps) && steps.some(isStep)

/** The `steps` of the AI SDK's result, from version 5. */
export const aiSdkSteps: Importer = {
  // A lone step is claimed so that it gets an error. Otherwise it would be misread as a request and its response.
  recognizes: (record) => hasSteps(record) || isStep(record),
  open: () => eachRecord(readSteps),
}

function isClientResult(part: Json): boolean {
  const { type, providerExecuted } = asObject(part)
  return (type === 'tool-result' || type === 'tool-error') && !providerExecuted
}

function readSteps(record: JsonObject, where: string): Imported {
  if (!hasSteps(record))
    throw new TracegateError(
      'input',
      `${where} is one step of a run. Save { system, prompt, steps } instead.`,
    )
  const steps = (record.steps as Json[]).map(asObject)
  const trace: Imported = { id: idOf(record.id), where, events: [] }
  const transcript = new Transcript(trace, undefined)
  // The first step holds the request that was sent to the provider, unless the SDK was told to omit it.
  const sent = decoded(asObject(steps[0]?.request).body)
  const request = [record, asObject(sent)].find(messagesIn)
  if (request) transcript.add(readRequest(request))

  for (const [index, step] of steps.entries()) {
    const parts = Array.isArray(step.content) ? step.content : [step]
    const { blocks, ...response } = languageModel.readReply(step) ?? {}
    const said = parts.filter((part) => !isClientResult(part))
    transcript.add([{ isFromModel: true, events: readContent('assistant', said), response }], index)
    transcript.add([{ isFromModel: false, events: readContent('user', resultsOf(step, parts)) }], index)
  }
  transcript.close()
  return trace
}

/** Prefers the results in the last message, which are the ones that the model saw. `content` saves errors as `{}`. */
function resultsOf({ response }: JsonObject, parts: Json[]): Json | undefined {
  const results = parts.filter(isClientResult)
  const last = asObjects(asObject(response).messages).at(-1)
  return results.length && last?.role === 'tool' ? last.content : results
}
