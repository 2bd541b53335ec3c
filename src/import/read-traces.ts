import type { TraceEvent } from '../trace/events.ts'
import { type Run, viewRun } from '../trace/view.ts'
import { TracegateError } from '../util/errors.ts'
import { asObject, isObject, type Json, type JsonObject } from '../util/json.ts'
import { aiSdkSteps } from './ai-sdk-steps.ts'
import { atif } from './atif.ts'
import { claudeCode } from './claude-code.ts'
import { codexExec, codexRollout, codexTurn } from './codex.ts'
import { conversation, looksLikeMessage, messageLines } from './conversation.ts'
import { har } from './har.ts'
import { append, type Imported, type Importer, type RecordReader, unknownFormat, unread } from './importer.ts'
import { langfuse } from './langfuse.ts'
import { langGraph } from './langgraph.ts'
import { langsmith } from './langsmith.ts'
import { openaiAgents } from './openai-agents.ts'
import { reactLog } from './react-log.ts'
import { recordsOf } from './records.ts'
import { chunksOf, filesOf, nameOf, type TraceFile } from './sources.ts'
import { spans } from './spans.ts'
import { readEach } from './trace-files.ts'
import { tracegate } from './tracegate.ts'

const IMPORTERS: Importer[] = [
  tracegate,
  atif,
  har,
  langfuse,
  langsmith,
  spans,
  aiSdkSteps,
  openaiAgents,
  langGraph,
  codexRollout,
  codexExec,
  codexTurn,
  conversation,
  claudeCode,
  reactLog,
  messageLines,
]

/** Streams the runs in files, directories and globs, or in standard input for `-`, whatever their format. */
export async function* readRuns(source: string | string[]): AsyncGenerator<Run> {
  yield* runsIn(await filesOf([source].flat()))
}

export const runsIn = (files: TraceFile[]): AsyncGenerator<Run> =>
  readEach(files, (path) => runsOf(chunksOf(path), nameOf(path)))

export async function* runsOf(stream: AsyncIterable<Buffer>, file: string): AsyncGenerator<Run> {
  for await (const { run } of entriesOf(stream, file)) yield run
}

/** A run, with its place in its file and its labels. */
export interface ImportedRun extends Pick<Imported, 'where' | 'labels'> {
  run: Run & { id: string }
}

export async function* entriesOf(stream: AsyncIterable<Buffer>, file: string): AsyncGenerator<ImportedRun> {
  let count = 0
  for await (const trace of tracesOf(stream, file)) {
    const { id, where, events, labels, isIdle } = trace
    if (lacksTask(events))
      append(trace, [unread('task', "the user's request, which the log does not hold")], events.at(-1)?.ts)
    count++
    if (!isIdle) yield { run: Object.assign(viewRun(events), { id: id ?? where }), where, labels }
  }
  if (!count) throw new TracegateError('input', `${file} holds no trace.`)
}

function lacksTask(events: TraceEvent[]): boolean {
  const tellsOfIt = ({ name, data }: TraceEvent): boolean =>
    ['user', 'prompt', 'trace.start'].includes(name) || (name === 'unread' && data.of !== 'thinking')
  return !events.some(tellsOfIt) && events.some(({ name }) => name === 'model.response')
}

async function* tracesOf(stream: AsyncIterable<Buffer>, file: string): AsyncGenerator<Imported> {
  let current: { importer: Importer; reader: RecordReader } | undefined
  for await (const { value, where: line } of recordsOf(stream, file)) {
    const records = recordsIn(value)
    for (const [index, record] of records.entries()) {
      const where = records.length > 1 ? `${line}[${index}]` : line
      if (!isObject(record)) throw unknownFormat(where, record)
      if (!current?.reader.continues?.(record)) {
        const importer = IMPORTERS.find(({ recognizes }) => recognizes(record))
        if (!importer) throw unknownFormat(where, record)
        if (importer !== current?.importer) {
          yield* current?.reader.finish?.() ?? []
          current = { importer, reader: importer.open() }
        }
      }
      yield* current.reader.push(record, where)
    }
  }
  yield* current?.reader.finish?.() ?? []
}

/** An array of messages is one conversation. Any other array is a list of records. */
function recordsIn(value: Json): Json[] {
  const unwrap = (item: Json): Json =>
    Array.isArray(item) && item.some(looksLikeMessage) && !opensSession(asObject(item[0]))
      ? { messages: item }
      : item
  const unwrapped = unwrap(value)
  return Array.isArray(unwrapped) ? unwrapped.map(unwrap) : [unwrapped]
}

/** An array of Claude Code's or Codex's lines, as from `jq -s`, only looks like one conversation. */
const opensSession = (record: JsonObject): boolean =>
  claudeCode.recognizes(record) || codexRollout.recognizes(record)
