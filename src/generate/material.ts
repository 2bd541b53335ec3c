// What recordings tell about an agent: its instructions, its tools, and the data that those tools hold.
import { identifiersIn, isNumeric } from '../analysis/rules/values/identifiers.ts'
import { sentencesIn } from '../optimize/prompt-sentences.ts'
import type { Run } from '../trace/view.ts'
import { textOf } from '../util/json.ts'
import { oneLine, sections } from '../util/text.ts'

const LONGEST_RESULT = 6000
/** A shorter or rounder number is more likely an amount. */
const NUMERIC_ID = /^\d{5,}(?<!00)$/

export class Material {
  readonly #prompts = new Set<string>()
  readonly #tools = new Map<string, string>()
  readonly #examples = new Set<string>()
  readonly #ids = new Set<string>()
  #room: number
  #hasResults = false

  /** Whatever does not fit in `room` characters is left out, but for the first prompt and the tools. */
  constructor(room: number) {
    this.#room = room
  }

  add(run: Run): void {
    // No task can tell what a title call or a tool's own model call was told.
    const steps = run.steps.filter(({ aside }) => !aside)
    for (const { given } of steps) {
      this.#keep(this.#prompts, given?.prompt ?? run.prompt, !this.#prompts.size)
      for (const { name, description, schema } of given?.tools ?? run.tools ?? [])
        this.#tools.set(name, textOf({ name, description, schema }))
    }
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

  /** The first id in `text` that the tools do not know. An agent with no tools may be told of any. */
  unknownIdIn(text: string): string | undefined {
    const schemas = [...this.#tools.values()].join().toLowerCase()
    const isUnknown = (id: string): boolean =>
      !this.#ids.has(id.toLowerCase()) && !schemas.includes(id.toLowerCase())
    return schemas ? idsIn(text).find(isUnknown) : undefined
  }

  toString(): string {
    return sections(
      ...Array.from(this.#prompts, (prompt) => `<prompt>\n${prompt}\n</prompt>`),
      `<tools>\n${[...this.#tools.values()].join('\n')}\n</tools>`,
      `<recorded>\n${[...this.#examples].join('\n')}\n</recorded>`,
    )
  }
}

const idsIn = (text: string): string[] =>
  identifiersIn(text)
    .map(({ quote }) => quote)
    .filter((id) => !isNumeric(id) || NUMERIC_ID.test(id))
