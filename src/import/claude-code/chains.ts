import { contentText, textEvent } from '../../providers/content.ts'
import { asObject, asObjects, asString, type JsonObject } from '../../util/json.ts'
import { checkLength, type Imported, idOf, unknownFormat, unread } from '../importer.ts'
import { has, sessionTrace } from '../session.ts'
import { type LinkedLine, liveLines } from './branch.ts'
import { itemsOf } from './items.ts'
import { isSpoken, readLine } from './lines.ts'
import { withQueueApplied } from './queue.ts'

const MAIN = ''

/** The lines of one session, by the agent that they belong to. */
export class Chains {
  readonly #lines = new Map<string, LinkedLine[]>([[MAIN, []]])
  readonly #agentsByUuid = new Map<unknown, string>()
  readonly #superseded = new Set<unknown>()
  /** The SDK leaves out a subagent's task and answer. They are in the call that started it, and in its result. */
  readonly #tasks = new Map<string, string>()
  readonly #answers = new Map<string, string>()
  #unnamed = 0
  #hasParents = false
  #cwd = ''
  /** Other tools use the same line types. This is the first line with no content, or false once any line has some. */
  #foreign: [where: string, JsonObject] | false | undefined

  add(record: JsonObject, where: string): void {
    const uuid = asString(record.uuid) || undefined
    if (this.#agentsByUuid.has(uuid)) return
    const parent = record.parentUuid ?? record.logicalParentUuid ?? record.parentUuid
    const parentUuid = typeof parent === 'string' || parent === null ? parent : undefined
    const line: LinkedLine = Object.assign(readLine(record, where), { uuid, parentUuid })
    if (!uuid && !line.events.length && !line.result && !line.end && !line.queued && !isSpoken(record)) return
    if (isSpoken(record))
      this.#foreign = asObject(record.message).content === undefined && (this.#foreign ?? [where, record])
    const isUnplaced = parentUuid ? !uuid : parentUuid === undefined && this.#hasParents
    if (isSpoken(record) && isUnplaced)
      line.events.push(unread('part', `${where} is damaged: it has no "uuid" or no "parentUuid"`))
    this.#hasParents ||= typeof record.parentUuid === 'string'

    const agent = this.#agentOf(record, line)
    if (uuid) this.#agentsByUuid.set(uuid, agent)
    const lines = this.#lines.get(agent) ?? []
    this.#lines.set(agent, lines)
    // The model gets its working directory from the system prompt, which most versions do not log.
    const cwd = asString(record.cwd)
    if (cwd && (cwd !== this.#cwd || !lines.length))
      lines.push({
        where,
        parentUuid,
        events: textEvent('context', `${cwd}\n${asString(record.gitBranch)}`.trim()),
      })
    this.#cwd = cwd || this.#cwd
    lines.push(line)
    checkLength(lines, lines[0]?.where ?? where)
    for (const replaced of [record.supersedes ?? []].flat()) this.#superseded.add(replaced)
    this.#noteDelegation(record, line)
  }

  traces(session: string): Imported[] {
    if (this.#foreign) throw unknownFormat(...this.#foreign)
    return [...this.#lines].flatMap(([agent, all]) => {
      const lines = liveLines(withQueueApplied(all.filter(({ uuid }) => !this.#superseded.has(uuid))))
      const { where = '' } = lines.find(({ isMessage, response }) => isMessage || response) ?? lines[0] ?? {}
      const items = itemsOf(lines)
      const [task, answer] = [this.#tasks.get(agent), this.#answers.get(agent)]
      const first = items.find((item) => item.response || has(item, 'user'))
      const last = items.findLast(({ response }) => response)
      if (task && first?.response) items.unshift({ events: textEvent('user', task) })
      if (answer && (!last || has(last, 'tool.call')))
        items.push({ events: textEvent('text', answer), response: {} })
      return sessionTrace([session, agent].filter(Boolean).join(' > ') || undefined, where, items)
    })
  }

  #agentOf({ isSidechain, agentId, parent_tool_use_id, type }: JsonObject, line: LinkedLine): string {
    const parent = this.#agentsByUuid.get(line.parentUuid)
    if (!isSidechain && type !== 'fork-context-ref')
      return idOf(parent_tool_use_id) ?? (isSidechain === undefined ? (parent ?? MAIN) : MAIN)
    const named = idOf(agentId) ?? parent
    if (named) return named
    // Early versions give subagents no id, so each is identified by its first line.
    if (!this.#unnamed || (has(line, 'user') && !line.isMeta && !line.isSummary)) this.#unnamed++
    return this.#unnamed > 1 ? `subagent ${this.#unnamed}` : 'subagent'
  }

  #noteDelegation({ tool_use_result }: JsonObject, { events }: LinkedLine): void {
    const { content, isAsync } = asObject(tool_use_result)
    for (const { name, data } of events) {
      if (name === 'tool.call') this.#tasks.set(data.id, asString(asObject(data.input).prompt))
      if (name === 'tool.result' && this.#lines.has(data.id) && !data.isError && !isAsync)
        this.#answers.set(data.id, contentText(asObjects(content).length ? content : data.output))
    }
  }
}
