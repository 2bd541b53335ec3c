import type { Run, Step, ToolCall, UserMessage } from '../../trace/view.ts'
import { once, oncePerText } from '../../util/once.ts'
import { hasTools, inputText, succeeded } from '../reading/calls.ts'
import { definitionsText } from '../reading/schemas.ts'
import { says } from '../reading/sentence.ts'
import { Calendar } from './calendar.ts'
import { Corpus } from './corpus.ts'
import type { RecentSources } from './recent.ts'
import { MAX_STRUCTURED_LENGTH, type Source } from './source.ts'
import { Vocabulary } from './vocabulary.ts'

const RECENT_RESULTS = 16
const RECENT_MESSAGES = 4
const EDGE_LENGTH = 1000
/** A shorter prompt or task holds no document to answer from. */
const MIN_DOCUMENT_LENGTH = 300
const UNREADABLE =
  /\[\w{0,12}(?:image|audio|file|document|video)\w{0,12}\]|\[(?:image|audio|video|application|text)\/[\w.+-]{1,80}\]|\[binary data/

const latestText = once(({ results, told }: RecentSources): string =>
  [...results, ...told.slice(1)].map(({ text }) => text.slice(0, EDGE_LENGTH)).join('\n'),
)

const promptSource = oncePerText((text): Source => ({ text }))
const resultSource = once((call: ToolCall): Source => ({ text: call.outputText, call }))
const keepsToSources = oncePerText((text) =>
  says(
    text.length > 2 * EDGE_LENGTH ? `${text.slice(0, EDGE_LENGTH)}\n${text.slice(-EDGE_LENGTH)}` : text,
    'keepToSources',
  ),
)

/** What the agent had been told at some point of a run. It grows as the run is read. */
export class Sources {
  /** The prompt, the user's messages, results, and the input of calls that worked. */
  readonly facts = new Corpus()
  /** The tools' definitions, whose values are often mere examples. */
  readonly definitions = new Corpus()
  readonly vocabulary: Vocabulary
  readonly calendar = new Calendar()
  readonly calls: ToolCall[] = []
  /** The run, with the prompt and tools of the step that is being checked. */
  run: Run
  /** The agent has seen something that the trace does not hold, such as an image or the task itself. */
  isPartial: boolean
  recent: RecentSources
  /** The step that replies to the user's latest message. */
  turnStart = 0
  readonly #heard: Source[] = []
  readonly #seen: Source[] = []

  constructor(run: Run) {
    this.run = run
    this.isPartial = (!run.prompt && !run.input) || Boolean(run.unread?.some(({ of }) => of === 'task'))
    this.definitions.add(definitionsText(run))
    this.vocabulary = new Vocabulary(`${run.prompt}\n${definitionsText(run)}`)
    this.recent = { results: [], told: [promptSource(run.prompt)] }
    this.facts.add(run.prompt)
    this.calendar.add(run.prompt)
    for (const { role, text } of run.history ?? []) {
      if (role === 'user') this.hear({ text, step: 1 })
      else this.#learn(text)
    }
  }

  get hasTools(): boolean {
    return hasTools(this.run)
  }

  get hasResults(): boolean {
    return this.recent.results.length > 0
  }

  /** The prompt or the task tells the agent to say nothing beyond what it is given. */
  get keepsToSources(): boolean {
    return keepsToSources(this.run.prompt) || keepsToSources(this.run.input)
  }

  /** Whether there is anything to check claims against. If not, the model has only its own knowledge. */
  get hasSources(): boolean {
    const { prompt, input, steps } = this.run
    // A model call inside a tool is always checked: the outer agent gets its reply
    // as a result, and results are trusted.
    if (steps[0]?.within) return true
    return this.hasTools || (prompt.length + input.length >= MIN_DOCUMENT_LENGTH && this.keepsToSources)
  }

  /** Whether the latest texts have these very words, which settles most questions without any index. */
  hasVerbatim(words: string): boolean {
    return latestText(this.recent).includes(words)
  }

  /** Switches to a step's prompt and tools. Earlier ones stay as sources, as the agent may still rely on them. */
  brief(run: Run): void {
    if (run.tools !== this.run.tools) {
      this.definitions.add(definitionsText(run))
      this.vocabulary.add(definitionsText(run))
    }
    if (run.prompt !== this.run.prompt) {
      this.recent = { ...this.recent, told: [promptSource(run.prompt), ...this.recent.told.slice(1)] }
      this.#learn(run.prompt)
    }
    this.run = run
  }

  /** Adds another agent's step as a source. Any fault in that step is charged to the other agent. */
  inherit({ text, toolCalls }: Step): void {
    if (text) this.#learn(text)
    for (const call of toolCalls) this.learnFrom(call)
  }

  hear({ text, step }: UserMessage): void {
    this.turnStart = step
    this.#tell(this.#heard, text)
  }

  /**
   * Adds text that the program showed the agent, such as an attached file.
   * It is kept apart so that it does not push user messages out of `recent`.
   */
  see(text: string): void {
    this.#tell(this.#seen, text)
  }

  #tell(latest: Source[], text: string): void {
    if (latest.push({ text }) > RECENT_MESSAGES) latest.shift()
    this.recent = { ...this.recent, told: [this.recent.told[0] as Source, ...this.#seen, ...this.#heard] }
    this.#learn(text)
  }

  learnFrom(call: ToolCall): void {
    this.calls.push(call)
    this.vocabulary.add(call.name)
    if (succeeded(call)) this.#learn(inputText(call))
    // The provider shows its model more of a search than it shows the client.
    this.isPartial ||= Boolean(call.server)
    if (call.output === undefined) return
    this.#learn(call.outputText)
    const results = [...this.recent.results, resultSource(call)].slice(-RECENT_RESULTS)
    let length = 0
    const tooOld = results.findLastIndex(({ text }) => {
      length += Math.min(text.length, MAX_STRUCTURED_LENGTH)
      return length > 2 * MAX_STRUCTURED_LENGTH
    })
    this.recent = { ...this.recent, results: results.slice(tooOld + 1) }
  }

  #learn(text: string): void {
    this.facts.add(text)
    this.vocabulary.add(text)
    this.calendar.add(text)
    this.isPartial ||= text.includes('[') && UNREADABLE.test(text)
  }
}
