import { fieldOf } from '../agent/prompt.ts'
import { readJsonReply } from '../analysis/judge/json-reply.ts'
import { unreadable } from '../analysis/judge/verdicts.ts'
import { variablesOf } from '../dataset/dataset.ts'
import { KnownTasks } from '../dataset/known-tasks.ts'
import { columnsOf, type DatasetRow } from '../dataset/rows.ts'
import type { Complete } from '../providers/complete.ts'
import { hasPlaceholder, type Redactor } from '../trace/redact.ts'
import {
  asObjects,
  asString,
  type Json,
  type JsonObject,
  textOf,
  toJson,
  tryParseJson,
} from '../util/json.ts'
import { looseKey, oneLine, sections } from '../util/text.ts'
import { SCHEMA, SYSTEM } from './brief.ts'
import type { Material } from './material.ts'

const TOKENS_PER_TASK = 400
const MOST_TASKS_SHOWN = 200

const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : [])

/** Has a model write rows for a dataset, and keeps count of what they cover. */
export class TaskWriter {
  /** Why each task that the model wrote was not kept. */
  readonly dropped: string[] = []
  readonly #material: Material
  readonly #redactor: Redactor
  readonly #known: KnownTasks
  readonly #rows: JsonObject[]
  readonly #sentences: string[]
  readonly #background = new Set<Json>()
  readonly #usedTools = new Set<Json>()
  /** The columns that the eval may need: the dataset's variables, and `expected`. */
  readonly #columns: string[]

  constructor(material: Material, old: DatasetRow[], redactor: Redactor) {
    this.#material = material
    this.#redactor = redactor
    this.#known = new KnownTasks(old, redactor)
    this.#rows = old.map(({ cells }) => cells)
    this.#sentences = material.sentences
    this.#columns = [
      ...columnsOf(old).filter((column) => looseKey(column) === 'expected'),
      ...variablesOf(old),
    ]
  }

  /** Makes one model call, which may give fewer rows than `count`. */
  async write(count: number, complete: Complete): Promise<JsonObject[]> {
    const { text, truncated } = await complete({
      system: `${SYSTEM}\n\nReply with one JSON object that fits this schema, and nothing else:\n${JSON.stringify(SCHEMA)}`,
      shared: String(this.#material),
      user: this.#request(count),
      schema: SCHEMA,
      maxTokens: (count + 5) * TOKENS_PER_TASK,
    })
    if (truncated) throw unreadable('it ran out of tokens')
    const { tasks, background } = readJsonReply(text, (reply) => {
      if (!Array.isArray(reply.tasks)) throw unreadable('it has no list of tasks')
      return reply
    })
    for (const number of listOf(background)) this.#background.add(this.#sentences[Number(number) - 1] ?? null)

    const start = this.#rows.length
    for (const task of asObjects(tasks)) {
      if (this.#rows.length - start === count) break
      const row = this.#rowOf(task)
      if (typeof row === 'string') this.dropped.push(row)
      else this.#rows.push(row)
    }
    return this.#rows.slice(start)
  }

  /** The untested instructions, the number of untested background sentences, and the tools that no new row uses. */
  get gaps(): { instructions: string[]; background: number; tools: string[] } {
    const untested = this.#untested()
    const instructions = untested.filter((sentence) => !this.#background.has(sentence))
    const tools = this.#material.toolNames.filter((name) => !this.#usedTools.has(name))
    return { instructions, background: untested.length - instructions.length, tools }
  }

  #untested(): string[] {
    const tested = new Set(this.#rows.map((row) => fieldOf(row, 'tests')))
    return this.#sentences.filter((sentence) => !tested.has(sentence))
  }

  /** Whether the dataset has objects or lists in this column, which the model writes as text. */
  #holdsJson(column: string): boolean {
    const cells = this.#rows.map((row) => fieldOf(row, column)).filter((cell) => cell !== undefined)
    return cells.length > 0 && cells.every((cell) => typeof cell !== 'string')
  }

  #request(count: number): string {
    const untested = new Set(this.#untested())
    const sentences = this.#sentences.map(
      (sentence, index) => `${index + 1}. ${sentence}${untested.has(sentence) ? '' : ' (covered)'}`,
    )
    const tasks = this.#rows.slice(-MOST_TASKS_SHOWN).map((row) => {
      const cells = ['input', ...this.#columns].map((column) => [column, fieldOf(row, column)])
      return oneLine(textOf(Object.fromEntries(cells)), 500)
    })
    const { tools } = this.gaps
    return sections(
      `<sentences>\n${sentences.join('\n')}\n</sentences>`,
      tasks.length > 0 && `<existing_tasks>\n${tasks.join('\n')}\n</existing_tasks>`,
      tools.length > 0 && `Tools to cover: ${tools.join(', ')}`,
      this.#holdsJson('input') && 'Write each "input" as JSON text, in the shape of the existing ones.',
      this.#columns.length > 0 &&
        `Further columns, to fill in for each task as the existing ones do, with JSON text for anything but a string: ${this.#columns.join(', ')}`,
      this.dropped.length > 0 && `Earlier tasks of yours were dropped:\n${this.dropped.join('\n')}`,
      `Write ${count} new tasks.`,
    )
  }

  /** The row for a task, or the reason why the task is dropped. */
  #rowOf(task: JsonObject): JsonObject | string {
    const cellOf = (column: string, value: Json | undefined): Json | undefined =>
      this.#holdsJson(column) && typeof value === 'string' ? tryParseJson(value) : value
    const given = Object.fromEntries(
      asObjects(task.columns).map(({ name, value }) => [asString(name), value]),
    )
    const user = listOf(task.followUps).filter((message) => asString(message).trim())
    const row: JsonObject = {
      input: cellOf('input', asString(task.input).trim() || undefined),
      ...(user.length > 0 && { user }),
      ...Object.fromEntries(
        this.#columns.map((column) => [column, cellOf(column, fieldOf(given, column) as Json)]),
      ),
      should: asString(task.should).trim() || undefined,
    }
    const text = textOf(row)
    if (hasPlaceholder(this.#redactor.text(text))) return 'A task held a secret or a [REDACTED] value.'

    const question = { input: textOf(row.input), history: [] }
    const label = `"${oneLine(question.input, 60)}"`
    const isNeeded = (column: string): boolean =>
      !this.#columns.includes(column) || this.#rows.every((other) => (fieldOf(other, column) ?? '') !== '')
    const lacking = Object.keys(row).find((column) => row[column] === undefined && isNeeded(column))
    if (lacking) return `${label} has no "${lacking}".`
    const id = this.#material.unknownIdIn([question.input, ...user].join('\n'))
    if (id) return `${label} uses ${id}, which no recording holds.`
    if (this.#known.has(question)) return `${label} repeats a task.`

    for (const name of listOf(task.tools)) this.#usedTools.add(name)
    const tests = this.#sentences[Number(task.instruction) - 1]
    return toJson({ name: this.#known.add(question, true), ...row, tests, written_by: 'model' }) as JsonObject
  }
}
