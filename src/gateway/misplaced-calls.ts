import { messagesOf } from '../providers/content.ts'
import type { StoredMessage } from '../trace/events.ts'
import { TracegateError } from '../util/errors.ts'
import type { JsonObject } from '../util/json.ts'
import { oneLine } from '../util/text.ts'
import type { ModelCall } from './routing.ts'

/** A shorter input may occur in another task's text by chance. */
const TELLING_LENGTH = 20

export const QUEUE_REMEDY =
  'Wrap each callback in AsyncResource.bind, from node:async_hooks, when it is queued. If a library owns the queue, create its client in "agent" or "setup", or remove its limit, as with maxConcurrency: Infinity in LangChain.'

/** The data used to tell which running task a model call belongs to. */
export interface OpenRun {
  /** What the user has said so far. */
  inputs: string[]
  /** What came before the first input. */
  history: StoredMessage[]
  /** The strings inside structured inputs, which an agent may send separately. */
  pieces: string[]
  /** The first user message in the first call that contained this run's input. */
  opening?: string
  fail(error: TracegateError): void
}

export const openRuns = new Set<OpenRun>()

/** Fails both runs if this call has another run's input, as when a shared queue runs it in the wrong async context. */
export function checkIsOwnCall(run: OpenRun, { api, body }: ModelCall): void {
  const format = api.conversation
  if (run.opening !== undefined && openRuns.size === Number(openRuns.has(run))) return
  const said = format
    ? messagesOf(format, body)
        .flatMap((message) => format.readMessage(message))
        .flatMap(({ name, data }) => (name === 'user' ? data.text : []))
    : queryOf(body)
  const [opening] = said
  if (opening === undefined) return
  if ([...run.inputs, ...run.pieces].some((input) => said.some((text) => text.includes(input)))) {
    if (format) run.opening ??= opening
    return
  }

  if (run.history.some(({ text }) => text && opening.includes(text))) return
  const owner = [...openRuns].find(({ inputs: [input], opening: known }) => {
    if (input === undefined || !opening.includes(input)) return false
    return opening === input || opening === known || (known === undefined && input.length >= TELLING_LENGTH)
  })
  if (!owner) return
  const error = new TracegateError(
    'config',
    `A model call for "${oneLine(owner.inputs[0] ?? '', 60)}" was made in the run of "${oneLine(run.inputs[0] ?? '', 60)}". The tests share a queue or a limiter that runs one test's callback in another's context. ${QUEUE_REMEDY}`,
  )
  owner.fail(error)
  throw error
}

/** The text to embed or rank by, if there is only one. A list is documents, which may quote any task. */
function queryOf(body: JsonObject): string[] {
  const texts = [body.query ?? body.input ?? body.texts ?? body.values].flat()
  return texts.length === 1 && typeof texts[0] === 'string' ? [texts[0]] : []
}
