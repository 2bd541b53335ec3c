import { isObject, type JsonObject } from '../util/json.ts'
import { Chains } from './claude-code/chains.ts'
import { isSpoken } from './claude-code/lines.ts'
import { type Imported, type Importer, idOf } from './importer.ts'

const SESSION_FIELDS = ['sessionId', 'session_id', 'uuid', 'leafUuid', 'messageId']
/**
 * The line types that may start a log. A session id is not enough, since other programs' lines have one too. Hyphenated
 * types are Claude Code's bookkeeping.
 */
const OPENING_TYPE =
  /^(?:user|assistant|system|result|summary|attachment|progress|mode|tag|(?:stream|rate_limit)_event|auth_status|[a-z]+(?:-[a-z]+)+)$/

const isLine = ({ type, role, messages, payload }: JsonObject): boolean =>
  typeof type === 'string' && !type.includes('.') && !role && !messages && !payload

const hasSession = (record: JsonObject): boolean => SESSION_FIELDS.some((field) => field in record)

/** Claude Code's transcripts and printed output, and the messages of the Claude Agent SDK. Each subagent is a trace. */
export const claudeCode: Importer = {
  recognizes: (record) =>
    isLine(record) &&
    ((hasSession(record) && OPENING_TYPE.test(String(record.type))) ||
      (isSpoken(record) && isObject(record.message)) ||
      record.type === 'fork-context-ref'),

  open() {
    let chains = new Chains()
    let session = ''
    /** User messages with no session id, such as a logged task, join the next line's session. */
    let unplaced: [JsonObject, string][] = []
    const place = (): void => {
      for (const [record, where] of unplaced) chains.add(record, where)
      unplaced = []
    }
    return {
      finish() {
        place()
        return chains.traces(session)
      },
      // Each release adds types, so accept unknown ones. But a line with `content` and no session is LangChain's.
      continues: (record) =>
        isLine(record) && (isSpoken(record) || !('content' in record) || hasSession(record)),
      push(record, where) {
        const id = idOf(record.sessionId, record.session_id)
        if (!id && record.type === 'user' && !record.parentUuid) {
          unplaced.push([record, where])
          return []
        }
        let finished: Imported[] = []
        if (id && id !== session && namesSession(record)) {
          // A resumed session has a new id, and still follows on from its parent line.
          if (session && !record.parentUuid && !record.logicalParentUuid) {
            finished = chains.traces(session)
            chains = new Chains()
          }
          session = id
        }
        place()
        chains.add(record, where)
        return finished
      },
    }
  },
}

/** Whether a line's session id is that of the current session. Bookkeeping lines may be about other sessions. */
const namesSession = (record: JsonObject): boolean =>
  isSpoken(record) || 'parentUuid' in record || record.type === 'result' || record.type === 'system'
