import { languageModel } from '../providers/ai-gateway/language-model.ts'
import { asObject, asObjects, isObject, type Json, type JsonObject, tryParseJson } from '../util/json.ts'
import { checkLength, type Imported, type Importer, idOf } from './importer.ts'
import { readContent } from './messages/content.ts'
import { messagesIn, readRequest } from './messages.ts'
import { Transcript } from './transcript.ts'

const isStep = (value: Json | undefined): boolean =>
  isObject(value) && Array.isArray(value.content) && typeof value.finishReason === 'string' && !value.steps
const hasSteps = ({ steps }: JsonObject): boolean => Array.isArray(steps) && steps.some(isStep)

/** The `steps` of the AI SDK's result, from version 5: in an object, as a list, or one a line. */
export const aiSdkSteps: Importer = {
  recognizes: (record) => hasSteps(record) || isStep(record),

  open() {
    let steps: JsonObject[] = []
    let start = ''
    const finish = (): Imported[] => {
      const finished = steps.length ? [readSteps({ steps }, start)] : []
      steps = []
      return finished
    }
    return {
      finish,
      push(record, where) {
        if (hasSteps(record)) return [...finish(), { ...readSteps(record, where), labels: record.labels }]
        const carriesOn = record.stepNumber ?? asObjects(steps.at(-1)?.content).some(isClientResult)
        const finished = carriesOn ? [] : finish()
        if (!steps.length) start = where
        steps.push(record)
        checkLength(steps, start)
        return finished
      },
    }
  },
}

function isClientResult(part: Json): boolean {
  const { type, providerExecuted } = asObject(part)
  return (type === 'tool-result' || type === 'tool-error') && !providerExecuted
}

function readSteps(record: JsonObject, where: string): Imported {
  const steps = (record.steps as Json[]).map(asObject)
  const trace: Imported = { id: idOf(record.id), where, events: [] }
  const transcript = new Transcript(trace, undefined)
  // The first step holds the request that was sent to the provider, unless the SDK was told to omit it.
  const { body } = asObject(steps[0]?.request)
  const sent = typeof body === 'string' ? tryParseJson(body) : body
  const request = [record, asObject(sent)].find(messagesIn)
  if (request) transcript.add(readRequest(request))

  for (const [index, step] of steps.entries()) {
    const parts = Array.isArray(step.content) ? step.content : [step]
    const { blocks, ...response } = languageModel.readReply(step) ?? {}
    const events = readContent(
      'assistant',
      parts.filter((part) => !isClientResult(part)),
    )
    const results = readContent('user', resultsOf(step, parts))
    transcript.add(
      [
        { isFromModel: true, events, response },
        { isFromModel: false, events: results },
      ],
      index,
    )
  }
  transcript.close()
  return trace
}

/**
 * A step's tool results, preferably from its last message, which has them as the model got them.
 * In `content`, an error has been serialized as `{}`.
 */
function resultsOf({ response }: JsonObject, parts: Json[]): Json | undefined {
  const results = parts.filter(isClientResult)
  const last = asObjects(asObject(response).messages).at(-1)
  return results.length && last?.role === 'tool' ? last.content : results
}
