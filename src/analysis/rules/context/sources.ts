import { textWithCalls } from '../../../trace/history.ts'
import type { Run, Step, ToolCall, UserMessage } from '../../../trace/view.ts'
import { oncePerText } from '../../../util/once.ts'
import { definitionsText, hasTools, inputText, succeeded } from '../reading/calls.ts'
import { mayHaveChanged } from '../reading/effects.ts'
import { says } from '../reading/sentence.ts'
import { tokensIn, withoutEscapes } from '../reading/words.ts'
import type { PhraseKind } from '../wording/wording.ts'
import { Calendar } from './calendar.ts'
import { Columns } from './columns.ts'
import { type Field, Fields, recordsOf, truthOf } from './fields.ts'
import { Haystack } from './haystack.ts'
import { NumberSet } from './numbers.ts'

const EDGE_LENGTH = 1000
const MAX_SMALL_LENGTH = 1500
/** A prompt and task shorter than this are assumed to contain no document to answer from. */
const MIN_DOCUMENT_LENGTH = 300
const UNREADABLE =
  /\[(?:[a-z]+_)?(?:image|audio|file|document|video)(?:[-_](?:url|file|data)|Block)?\]|\[(?:image|audio|video|application|text)\/[\w.+-]{1,80}\]|\[binary data/

/** Gemini's own tools, whose use its replies and logs often leave out. */
const UNREPORTED_SEARCH = /^(?:google_(?:search|maps)|url_context|enterprise_web_search)/

/** A text that the agent was given. `call` is set if it is a result. */
interface Source {
  text: string
  call?: ToolCall
}

/** Keeps only letters and digits, so that matching ignores case, separators, escapes and line breaks. */
const squeezed = (text: string): string =>
  text
    .replace(/\\u([\da-f]{4})|\\[nrt]|%20/gi, (_, code) =>
      code ? String.fromCharCode(Number.parseInt(code, 16)) : '',
    )
    .toLowerCase()
    .replace(/[^a-z\d\u00c0-\u1fff\u3040-\ud7a3]+/g, '')

const shapeOf = (token: string): string => token.toLowerCase().replace(/\d/g, '0')

/** Whether a text has a kind of phrase. Only the ends of a long text are read, since instructions go there. */
const sayingOf = oncePerText((kind) =>
  oncePerText((text) =>
    says(
      text.length > 2 * EDGE_LENGTH ? `${text.slice(0, EDGE_LENGTH)}\n${text.slice(-EDGE_LENGTH)}` : text,
      kind as PhraseKind,
    ),
  ),
)

/**
 * Everything that the agent has been given up to the current step. Each index is updated only when a check asks for it.
 */
export class Sources {
  readonly calls: ToolCall[] = []
  /** The calls since the user last spoke. */
  turnCalls: ToolCall[] = []
  /** The latest call that may have made older results out of date. */
  lastChange: ToolCall | undefined
  /** The run, with the prompt and tools of the step that is being checked. */
  run: Run
  /** The agent has seen something that the trace does not hold, such as an image or the task itself. */
  isPartial: boolean
  /** The user's messages. */
  readonly heard: string[] = []
  /** The figures that the agent has stated, which later figures may build on. */
  readonly stated = new NumberSet()

  #resultsLength = 0
  readonly #sources: Source[] = []
  readonly #searches = new Map<string, { count: number; call?: ToolCall }>()
  readonly #exact = new Haystack()
  readonly #loose = new Haystack(squeezed)
  readonly numbers = this.#index(new NumberSet(), (numbers, { text }) => numbers.read(text))
  readonly calendar = this.#index(new Calendar(), (calendar, { text }) => calendar.read(text))
  readonly fields = this.#index(
    new Fields(),
    (fields, { call }) => call && !call.isError && fields.read(call),
  )
  /** The latest true, false or null field of each name. Results that were already outdated are skipped. */
  readonly flags = this.#index(new Map<string, Field>(), (flags, { call, text }) => {
    if (!call || call.isError || !this.isCurrent(call) || !/true|false|yes|no\b|null|none/i.test(text)) return
    for (const field of recordsOf(call).fields) if (truthOf(field) !== undefined) flags.set(field.key, field)
  })
  readonly columns = this.#index(new Columns(), (columns, { text, call }) =>
    call && !call.isError ? columns.read(call) : columns.readProse(text),
  )
  readonly #shapes = this.#index(new Set<string>(), (shapes, { text }) => {
    for (const { token } of tokensIn(withoutEscapes(text))) shapes.add(shapeOf(token))
  })

  constructor(run: Run) {
    this.run = run
    this.isPartial = (!run.prompt && !run.input) || Boolean(run.unread?.some(({ of }) => of === 'task'))
    this.isPartial ||= Boolean(run.tools?.some(({ name, schema }) => !schema && UNREPORTED_SEARCH.test(name)))
    this.learn(run.prompt)
    for (const message of run.history ?? [])
      if (message.role === 'user') this.hear({ text: message.text, step: 1 })
      else this.learn(textWithCalls(message))
  }

  /** Whether the results hold no more than a few records. */
  get isSmall(): boolean {
    return this.#resultsLength <= MAX_SMALL_LENGTH
  }

  get hasResults(): boolean {
    return this.#resultsLength > 0
  }

  /** Whether there is anything to check claims against. If not, the model has only its own knowledge. */
  get hasSources(): boolean {
    const { prompt, input, steps } = this.run
    // A model call inside a tool is always checked, as the outer agent trusts its reply as a result.
    if (steps[0]?.within) return true
    return (
      hasTools(this.run) ||
      (prompt.length + input.length >= MIN_DOCUMENT_LENGTH && this.wasTold('keepToSources'))
    )
  }

  /** Whether a result is still current: no later call may have changed anything. */
  isCurrent({ step }: ToolCall): boolean {
    return step >= (this.lastChange?.step ?? 0)
  }

  /** Whether the user's first or latest messages have a phrase of this kind. */
  userSays(kind: PhraseKind): boolean {
    return [this.run.input, ...this.heard.slice(-4)].some(sayingOf(kind))
  }

  wasTold(kind: PhraseKind): boolean {
    return this.userSays(kind) || sayingOf(kind)(this.run.prompt)
  }

  /** Whether a source or a tool's definition contains a text. Sources match in any case and with any separators. */
  hasText(text: string): boolean {
    return this.#exact.has(text) || this.isDefined(text) || this.#loose.has(text)
  }

  /** Whether a source contains this whole word, in the same case. */
  hasWord(word: string): boolean {
    return this.#exact.has(
      word,
      (text, at) => !/[a-z]/i.test(text.charAt(at - 1) + text.charAt(at + word.length)),
    )
  }

  /** Whether a tool's definition contains a value, even if only as an example. */
  isDefined(text: string): boolean {
    return definitionsText(this.run).includes(text)
  }

  /** Like `hasText`, but A-100 is not in A-1001, and definitions do not count. */
  hasIdentifier(identifier: string): boolean {
    const joins = (inner = '', outer = ''): boolean => /\d\d/.test(inner + outer)
    const isWhole = (text: string, at: number): boolean =>
      !joins(identifier[0], text[at - 1]) && !joins(identifier.at(-1), text[at + identifier.length])
    return (
      this.#exact.has(identifier, isWhole) || (!this.#exact.has(identifier) && this.#loose.has(identifier))
    )
  }

  /** Whether a source has an identifier that differs from this one only in its digits. */
  hasSibling(identifier: string): boolean {
    return this.#shapes().has(shapeOf(identifier))
  }

  /** The latest call that passes a test. Calls are tested once for each `name`, which keeps the work linear. */
  lastCall(name: string, test: (call: ToolCall) => boolean): ToolCall | undefined {
    const { count = 0, call } = this.#searches.get(name) ?? {}
    const found = this.calls.slice(count).findLast(test) ?? call
    this.#searches.set(name, { count: this.calls.length, call: found })
    return found
  }

  /** Switches to a step's prompt and tools. Earlier ones stay as sources, as the agent may still rely on them. */
  brief(run: Run): void {
    if (run.tools !== this.run.tools) this.learn(definitionsText(this.run))
    if (run.prompt !== this.run.prompt) this.learn(run.prompt)
    this.run = run
  }

  /** Adds another agent's step as a source. Any fault in that step is charged to the other agent. */
  inherit({ text, toolCalls }: Step): void {
    this.learn(text)
    for (const call of toolCalls) this.learnFrom(call)
  }

  hear({ text }: UserMessage): void {
    this.turnCalls = []
    this.heard.push(text)
    this.learn(text)
  }

  learnFrom(call: ToolCall): void {
    this.calls.push(call)
    this.turnCalls.push(call)
    if (mayHaveChanged(call)) this.lastChange = call
    if (succeeded(call)) this.learn(inputText(call))
    // The provider shows its model more of a search than it shows the client.
    this.isPartial ||= Boolean(call.server)
    this.#resultsLength += call.outputText.length
    this.learn(call.outputText, call)
    this.#exact.add(call.id)
  }

  learn(text: string, call?: ToolCall): void {
    if (!text) return
    this.#sources.push({ text, call })
    this.#exact.add(text)
    this.#loose.add(text)
    this.isPartial ||= UNREADABLE.test(text)
  }

  #index<Index>(index: Index, read: (index: Index, source: Source) => void): () => Index {
    let count = 0
    return () => {
      while (count < this.#sources.length) read(index, this.#sources[count++] as Source)
      return index
    }
  }
}
