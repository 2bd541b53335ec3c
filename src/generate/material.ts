// What recordings reveal about an agent: its instructions, its tools, and the data that those tools hold.
import { identifiersIn, isNumeric } from '../analysis/rules/values/identifiers.ts'
import { sentencesIn } from '../optimize/prompt-sentences.ts'
import type { ToolDefinition } from '../trace/events.ts'
import type { Run } from '../trace/view.ts'
import { textOf } from '../util/json.ts'
import { oneLine, sections } from '../util/text.ts'

const LONGEST_RESULT = 6000
/** A shorter or rounder number is more likely an amount. */
const NUMERIC_ID = /^\d{5,}(?<!00)$/

export class Material {
  readonly #prompts = new Set<string>()
  readonly #tools = new Map<string, ToolDefinition>()
  readonly #examples = new Set<string>()
  readonly #ids = new Set<string>()
  #room: number
  #hasResults = false
  #toolTexts: string[] | undefined

  /** Keeps at most `room` characters. The first prompt and the tools are always kept. */
  constructor(room: number) {
    this.#room = room
  }

  add(run: Run): void {
    // A task cannot test the prompt of a title call, or of a tool's own model call.
    const steps = run.steps.filter(({ aside }) => !aside)
    for (const { given } of steps) {
      this.#keep(this.#prompts, given?.prompt ?? run.prompt, !this.#prompts.size)
      for (const tool of given?.tools ?? run.tools ?? []) this.#tools.set(tool.name, tool)
    }
    this.#toolTexts = undefined
    this.#keep(this.#examples, `The user said: ${oneLine(run.input, LONGEST_RESULT)}`)
    for (const { name, input, output, outputText } of steps.flatMap(({ toolCalls }) => toolCalls)) {
      this.#hasResults ||= output !== undefined
      const result = output === undefined ? '(no result)' : oneLine(outputText, LONGEST_RESULT)
      this.#keep(this.#examples, `${name}(${oneLine(textOf(input), LONGEST_RESULT)}) returned: ${result}`)
    }
  }

  #keep(texts: Set<string>, text: string, always = false): void {
    if (!text || texts.has(text) || (text.length > this.#room && !always)) return
    texts.add(text)
    this.#room -= text.length
    for (const id of idsIn(text)) this.#ids.add(id.toLowerCase())
  }

  #describeTools(): string[] {
    this.#toolTexts ??= Array.from(this.#tools.values(), ({ name, description, schema }) =>
      textOf({ name, description, schema }),
    )
    return this.#toolTexts
  }

  /** Without a result, the model can only guess at what the tools hold. */
  get lacksResults(): boolean {
    return this.#tools.size > 0 && !this.#hasResults
  }

  get toolNames(): string[] {
    return [...this.#tools.keys()]
  }

  /** Every sentence of the prompts. */
  get sentences(): string[] {
    return [...new Set([...this.#prompts].flatMap(sentencesIn).map(({ text }) => text))]
  }

  /** The first id in `text` that no recording holds. If the agent has no tools, any id is fine. */
  unknownIdIn(text: string): string | undefined {
    const schemas = this.#describeTools().join().toLowerCase()
    const isUnknown = (id: string): boolean =>
      !this.#ids.has(id.toLowerCase()) && !schemas.includes(id.toLowerCase())
    return schemas ? idsIn(text).find(isUnknown) : undefined
  }

  toString(): string {
    return sections(
      ...Array.from(this.#prompts, (prompt) => `<prompt>\n${prompt}\n</prompt>`),
      `<tools>\n${this.#describeTools().join('\n')}\n</tools>`,
      `<recorded>\n${[...this.#examples].join('\n')}\n</recorded>`,
    )
  }
}

const idsIn = (text: string): string[] =>
  identifiersIn(text)
    .map(({ quote }) => quote)
    .filter((id) => !isNumeric(id) || NUMERIC_ID.test(id))
