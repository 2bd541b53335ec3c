import type { DataOf, EventBody, StoredMessage, ToolDefinition, TraceEvent } from '../../trace/events.ts'
import { textWithCalls } from '../../trace/history.ts'
import { looksLikeError } from '../../trace/looks-like-error.ts'
import { canonicalSchema } from './canonical-schema.ts'
import type { Comparer } from './compare.ts'
import type { Difference } from './difference.ts'

const RESULT_HINT = `If the tool is slow, remote or random, give it onReplay: 'recorded'. To ignore part of its result, use "normalize".`

/** Compares the parts of two events that the user supplies. Changes to tracegate's own wording are ignored. */
export function differenceOf(
  recorded: EventBody,
  fresh: EventBody,
  comparer: Comparer,
  recording: TraceEvent[],
): Difference | undefined {
  const changed = comparer.difference.bind(comparer)

  if (recorded.name === 'trace.start' && fresh.name === 'trace.start') {
    return (
      changed('the model', recorded.data.model, fresh.data.model) ??
      changed('the settings', recorded.data.settings, fresh.data.settings) ??
      changed('the history', ...texts(recorded.data.history, fresh.data.history)) ??
      changed('an image in the history', ...images(recorded.data.history, fresh.data.history))
    )
  }
  if (recorded.name === 'prompt' && fresh.name === 'prompt') {
    const difference = changed('the prompt', recorded.data.text, fresh.data.text)
    return difference && { ...difference, isPrompt: true }
  }
  if (recorded.name === 'user' && fresh.name === 'user') {
    return (
      changed('the task', recorded.data.text, fresh.data.text) ??
      changed("the task's image", ...images([recorded.data], [fresh.data]))
    )
  }
  if (recorded.name === 'tools' && fresh.name === 'tools') {
    const [before, after] = [recorded.data.tools, fresh.data.tools]
    if (JSON.stringify(before) === JSON.stringify(after)) return undefined
    const names = (tools: ToolDefinition[]): string => tools.map(({ name }) => name).join('\n')
    const compared = (tool?: ToolDefinition): unknown => ({
      ...tool,
      schema: canonicalSchema(tool?.schema),
      effect: undefined,
    })
    return (
      changed('the list of tools', names(before), names(after)) ??
      after
        .map((tool, i) => changed(`the tool "${tool.name}"`, compared(before[i]), compared(tool)))
        .find(Boolean)
    )
  }
  if (recorded.name === 'tool.result' && fresh.name === 'tool.result') {
    const difference =
      changed('', suppliedPart(recorded.data), suppliedPart(fresh.data)) ??
      changed('', ...errorFlags(recorded.data, fresh.data)) ??
      (recorded.data.files
        ? changed('', `files ${recorded.data.files}`, `files ${fresh.data.files}`)
        : undefined)
    return (
      difference && {
        ...difference,
        summary: `${describeCall(recorded, recording)} changed`,
        hint: RESULT_HINT,
      }
    )
  }
  return undefined
}

type Messages = Partial<StoredMessage>[] | undefined

const inBoth =
  (read: (message: Partial<StoredMessage>) => string | string[]) =>
  (recorded: Messages = [], fresh: Messages = []): [string, string] => [
    recorded.flatMap(read).join('\n'),
    fresh.flatMap(read).join('\n'),
  ]
const texts = inBoth((message) => `${message.role}: ${textWithCalls(message)}`)
// Images are compared by URL or content, so that a file may be renamed or moved.
const images = inBoth(({ images = [] }) => images.map(({ url, digest }) => url ?? `sha256 ${digest}`))

function suppliedPart({ output, failure, reason }: DataOf<'tool.result'>): unknown {
  return failure ? `(${failure.replace('_', ' ')}) ${reason ?? ''}`.trim() : output
}

/** Both error flags as text. A missing flag is inferred from the output, so only a tool's own `isError` counts. */
function errorFlags(recorded: DataOf<'tool.result'>, fresh: DataOf<'tool.result'>): [string, string] {
  if (recorded.isError === fresh.isError) return ['', '']
  const flag = ({ isError, output }: typeof fresh): string => `isError: ${isError ?? looksLikeError(output)}`
  return [flag(recorded), flag(fresh)]
}

function describeCall(result: EventBody<'tool.result'>, recording: TraceEvent[]): string {
  const earlier = recording.slice(0, recording.indexOf(result as TraceEvent))
  const call = earlier.findLast((event) => event.name === 'tool.call' && event.data.id === result.data.id)
  const step = earlier.filter((event) => event.name === 'model.response').length
  return `the result of ${call?.name === 'tool.call' ? call.data.name : 'a tool'} at step ${step}`
}
