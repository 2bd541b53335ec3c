import { isTracegateError, TracegateError } from '../util/errors.ts'
import { inert, oneLine, plural } from '../util/text.ts'
import { recordsOf, textOfFile } from './records.ts'
import { chunksOf, hasTraceExtension, nameOf, type TraceFile } from './sources.ts'

const MAX_NAMED = 3
const LONGEST_SIGN = 100

// Field names that suggest a conversation log in any format. They may be escaped inside a JSON string.
const FIELDS =
  'role|speaker|assistant|completion|answer|reply|responses?|outputs?|thought|observations?|tool|tool_?(?:calls?|name|use)|function_?call|(?:trace|span)_?id|num_turns'
const CONTAINERS =
  'messages?|turns|steps|(?:resource_?)?(?:spans|logs)|events|history|conversations?|chat|dialog(?:ue)?|transcript|trajectory|choices|contents?|parts|payload|runs|traces'
const VALUES = String.raw`assistant|human|ai|(?:trace|react|loop|llm|tool|thread|item)\.\w+`
const SIGN_OF_A_TRACE = new RegExp(
  String.raw`"(?:(?:${FIELDS})\\*"\s*:|(?:${CONTAINERS})\\*"\s*:\s*"?[[{]|(?:${VALUES})\\*"\s*[,}\]])`,
  'i',
)
const PACKED_NAME = /\.(?:gz|tgz|zst|zip|bz2|xz|br|parquet)$/i
/** Claude Code saves long tool results and workflow journals beside its transcripts. They are never traces. */
const SAVED_RESULT =
  /[\\/](?:tool-results[\\/][^\\/]+|workflows[\\/]wf_[\w-]+(?:\.json|[\\/]journal\.jsonl))$/

/**
 * Reads each file. A file from a folder or glob is skipped if it is clearly not a trace. A damaged file, or a possible
 * trace in an unknown format, is an error, so that a gate cannot pass without it.
 */
export async function* readEach<Item>(
  files: TraceFile[],
  read: (path: string) => AsyncIterable<Item>,
): AsyncGenerator<Item> {
  const skipped: TraceFile[] = []
  const fruitful = new Set<string | undefined>()
  for (const file of files) {
    let isTrace = false
    try {
      for await (const item of read(file.path)) {
        isTrace = true
        yield item
      }
    } catch (error) {
      const maySkip = !isTrace && file.foundIn && isTracegateError(error, 'input')
      if (!maySkip || (await mayHoldTrace(file.path))) throw error
    }
    if (isTrace) fruitful.add(file.foundIn)
    else skipped.push(file)
  }
  const barren = skipped.find(({ foundIn }) => (foundIn ? !fruitful.has(foundIn) : !fruitful.size))
  if (barren) {
    const { foundIn, path } = barren
    const inside = skipped.filter((file) => file.foundIn === foundIn)
    throw new TracegateError(
      'input',
      foundIn ? `${foundIn} holds no trace, only ${listOf(inside)}.` : `${nameOf(path)} holds no trace.`,
    )
  }
  if (skipped.length)
    console.error(inert(`Skipped ${plural(skipped.length, 'file')} with no trace: ${listOf(skipped)}.`))
}

function listOf(files: TraceFile[]): string {
  const names = files.slice(0, MAX_NAMED).map(({ path }) => oneLine(nameOf(path), 200))
  return names.join(', ') + (files.length > MAX_NAMED ? ` and ${files.length - MAX_NAMED} more` : '')
}

export async function mayHoldTrace(path: string): Promise<boolean> {
  if (SAVED_RESULT.test(path)) return false
  if (PACKED_NAME.test(path)) return true
  let text = ''
  for await (const piece of textOfFile(chunksOf(path))) {
    text = text.slice(-LONGEST_SIGN) + piece
    if (SIGN_OF_A_TRACE.test(text)) return true
  }
  return hasTraceExtension(path) && (await isDamaged(path))
}

async function isDamaged(path: string): Promise<boolean> {
  try {
    for await (const _ of recordsOf(chunksOf(path), path));
    return false
  } catch {
    return true
  }
}
