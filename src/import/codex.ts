import { asObject, asString, isObject, type JsonObject } from '../util/json.ts'
import { claudeCode } from './claude-code.ts'
import { ExecThread } from './codex/exec.ts'
import { Rollout } from './codex/rollout.ts'
import { eachRecord, type Importer, idOf, inSequence } from './importer.ts'

const BARE_META_FIELD = /^(?:id|timestamp|instructions|git|cwd|model|originator|cli_version)$/
const EXEC_EVENT = /^(?:thread|turn|item)\./

/** A Claude Code log may follow in the same stream, and its lines have a `type` too. */
const isOwn = (record: JsonObject): boolean => !claudeCode.recognizes(record)

/** The metadata in a rollout's first line. Early versions write no `type` and no `payload`. */
function metaOf(record: JsonObject): JsonObject | undefined {
  const { type, payload, id, timestamp } = record
  if (type === 'session_meta') return asObject(payload)
  const isBare = typeof id === 'string' && typeof timestamp === 'string'
  return isBare && Object.keys(record).every((name) => BARE_META_FIELD.test(name)) ? record : undefined
}

/** The rollout files of the Codex CLI. */
export const codexRollout: Importer = {
  recognizes: (record) =>
    metaOf(record) !== undefined || (record.type === 'response_item' && isObject(record.payload)),

  open() {
    let isWrapped = true
    function take(open: Rollout | undefined, record: JsonObject, where: string): Rollout {
      const meta = metaOf(record)
      // A resumed thread may repeat its first line, and a fork copies its parent's.
      if (meta && open && (open.id === meta.id || open.isCopying)) return open
      const rollout = open && !meta ? open : new Rollout(meta ?? {}, where)
      if (meta) isWrapped = meta !== record
      else rollout.add(record, where)
      return rollout
    }
    return {
      ...inSequence(take, (rollout) => rollout.finish()),
      continues: (record) =>
        isWrapped
          ? 'payload' in record
          : 'record_type' in record || ('type' in record && isOwn(record) && !codexExec.recognizes(record)),
    }
  },
}

/** What `codex exec --json` prints, which is also what the Codex SDK's `runStreamed` yields. */
export const codexExec: Importer = {
  recognizes: ({ type, thread_id }) => type === 'thread.started' && typeof thread_id === 'string',

  open: () => ({
    ...inSequence(takeEvent, (thread) => thread.finish()),
    continues: (record) =>
      EXEC_EVENT.test(asString(record.type)) ||
      (typeof record.type === 'string' && isOwn(record) && !('payload' in record || 'content' in record)),
  }),
}

function takeEvent(open: ExecThread | undefined, record: JsonObject, where: string): ExecThread {
  const id = idOf(record.thread_id)
  if (!open || (record.type === 'thread.started' && id !== open.id)) return new ExecThread(id, where)
  open.add(record, where)
  return open
}

/** What the Codex SDK's `run` returns. */
export const codexTurn: Importer = {
  recognizes: ({ items, finalResponse }) => Array.isArray(items) && typeof finalResponse === 'string',
  open: () =>
    eachRecord(({ items, usage }, where) => {
      const thread = new ExecThread(undefined, where)
      for (const item of [items].flat()) thread.add({ type: 'item.completed', item }, where)
      thread.add({ type: 'turn.completed', usage }, where)
      return thread.finish()
    }),
}
