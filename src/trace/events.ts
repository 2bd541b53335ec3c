import type { Json, JsonObject } from '../util/json.ts'

/** The version on the first line of a trace file. */
export const FORMAT_VERSION = 2

/** A tool as it was described to the model. */
export interface ToolDefinition {
  name: string
  description?: string
  /** A JSON Schema. */
  schema?: JsonObject
  /** Whether the tool reads or writes, as declared. The model is not told, so it never makes a recording stale. */
  effect?: 'read' | 'write'
}

/** Tokens of one model call. Cached tokens are part of the input, and thinking is part of the output. */
export interface TokenUsage {
  inputTokens: number
  outputTokens: number
  cacheReadTokens?: number
  cacheWriteTokens?: number
  thinkingTokens?: number
  /** The part of `cacheWriteTokens` that is kept for an hour, at a higher price. */
  longCacheWriteTokens?: number
  /** Searches that the provider ran and bills individually. */
  webSearches?: number
  fileSearches?: number
  /** Calls of the provider's other tools that have a fee, such as a code interpreter. */
  hostedToolCalls?: number
  /** The parts of the input and output that are not text. Video counts as images. */
  inputAudioTokens?: number
  inputImageTokens?: number
  outputAudioTokens?: number
  outputImageTokens?: number
  /** A service tier or speed that costs more than the standard one, such as `priority` or `fast`. */
  tier?: string
  /** Inference was kept to one region. */
  regional?: boolean
  /** The parts of the tokens that an advisor or a fallback model used, and bills at its own price. */
  otherModels?: (TokenUsage & { model: string })[]
}

/** Why one reply ended, whatever the provider calls it. */
export type StopReason = 'end' | 'tool_use' | 'pause' | 'max_tokens' | 'refusal' | 'other'

export const STATUSES = [
  'completed',
  'max_turns',
  'stalled',
  'max_tokens',
  'refusal',
  'stopped',
  'empty',
  'incomplete',
  'threw',
] as const

/**
 * How a run ended. `stopped` means that the provider stopped for some other reason. `incomplete` means that the run
 * ended before a reply. `threw` means that the user's own agent threw.
 */
export type Status = (typeof STATUSES)[number]

/** Why a call has no result from its tool. */
export type CallFailure = 'threw' | 'timeout' | 'unknown_tool' | 'invalid_input' | 'refused'

/** What a judge was asked: only what the user supplies, never tracegate's own wording. */
export interface JudgeQuestion {
  kind: 'analysis' | 'pattern' | 'scorer'
  /** The pattern's or scorer's name. */
  name?: string
  /** A scorer that has none is `factual`. */
  rubric?: string
  expected?: Json
}

/** The fields of a request's error that are replayed, since clients decide from them whether to retry. */
export interface StoredError {
  name?: string
  message: string
  code?: string
  cause?: StoredError
}

/** When a client gets a stream's headers, its first piece, and the end of any response. */
export type Moment = 'head' | 'first' | 'end'

/** The result of a request that the user's own code made. Fields that have their usual value are left out. */
export interface ExchangeResult {
  /** Who made it, if not `agent`. */
  caller?: string
  status?: number
  statusText?: string
  /** Where it was redirected to. */
  url?: string
  /** Several cookies are on lines of their own. */
  headers?: Record<string, string>
  /** The body: JSON as its value, any other text as a string. */
  response: Json
  /** `frames` are the events of a model's stream. */
  encoding?: 'base64' | 'frames'
  /**
   * For a model call, whether the client asked for a stream; set only where the server did otherwise. For any other
   * request, whether the response was a stream.
   */
  streams?: boolean
  /** The connection broke, or the client gave up. */
  failure?: StoredError & { byClient?: boolean }
  /** How many frames the client had when it stopped listening. */
  leftAt?: number
  /** When it was sent and answered, as positions in the run's sequence of such moments. Only if requests overlapped. */
  order?: [number, number]
  /** The positions of a stream's headers and first piece, counted as in `order`. */
  opened?: { head?: number; first?: number }
  /** The first part of the response that arrived after the code that made the request had returned. */
  late?: Moment
  ms?: number
  /** A replay may leave this request out, since clients keep tokens from one test to the next. */
  optional?: boolean
  /** `model`, `usage` and `usd` are set for a model call that is not a step of the trace. */
  model?: string
  usage?: TokenUsage
  usd?: number
}

/** See `snapshot/exchanges.ts`. */
export interface StoredExchange extends ExchangeResult {
  api: string
  /** The line of the exchange whose request this one's builds on, or 0 for none. The default is the previous one. */
  after?: number
  /** The top-level fields that differ from those of the `after` request. Null marks a field that was removed. */
  fields: JsonObject
  /** How many of the `after` request's first messages it repeats. `add` holds the messages that follow them. */
  keep: number
  add: Json[]
}

/** A change at one path in a run's `state`. Without `value`, the key was deleted. */
export type StateChange = { path: string[]; value?: Json }

/** An earlier event, by its agent and its place among that agent's events of the same name: "refunds#2". */
export type EventRef = string

/** How a step relates to other agents or conversations. A step that continues the previous one has none of these. */
export interface StepLinks {
  /** The step whose conversation it continues, or null for a new one. The default is the last that is not `nested`. */
  after?: EventRef | null
  /** The prompt and tools, if they differ from the `after` step's, and new messages stored with another step. */
  given?: { prompt?: EventRef[]; tools?: EventRef[]; user?: EventRef[] }
  /** A tool of the built-in loop made the request. */
  nested?: boolean
  /** Its conversation began while a call of another one had no result yet. */
  duringCall?: boolean
}

/** Placeholder numbers by source, for secrets that another machine may lack. Regex matches are not listed. */
export interface SecretSources {
  /** Keys and other credentials. */
  keys?: number[]
  /** The strings in `redact`. */
  listed?: number[]
  /** Secrets that were recognized without being listed. */
  found?: number[]
  /** Placeholders whose source was not recorded. */
  unknown?: number[]
  /** By number, where a later run finds the value: a variable, an entry of `redact`, or the test's own text. */
  origins?: Record<number, string>
}

/** A generated value that changes in every run, such as an id. On replay, it is matched with that run's value. */
export interface VolatileValue {
  /** `path` is a temporary one, and `folder` is the project's. */
  kind: 'id' | 'timestamp' | 'duration' | 'port' | 'path' | 'folder'
  value: string
  /** The word before the value, if the value is not recognizable without it. */
  label?: string
  /** The value that a second run produced, if it differed. */
  other?: string
  /** For a timestamp, the minutes from the moment of the run to the moment that it names. */
  minutesAhead?: number
}

/** A reply in its API's own format. Stored only if the events lack something, such as a thinking signature. */
export interface Echo {
  api: string
  messages: JsonObject[]
  /** Fields that later requests need. */
  carried?: JsonObject
}

export interface PassCount {
  passed: number
  runs: number
}

/** The pass counts from `tracegate confirm`: `before` is at the git ref, and `after` is with the current code. */
export interface Flakiness {
  before: PassCount
  after: PassCount
}

/** An image in a task: its address, or what identifies its content. The bytes themselves are never stored. */
export interface StoredImage {
  url?: string
  /** The name of its file. */
  name?: string
  mediaType?: string
  bytes?: number
  digest?: string
}

/** A call from before a run, with its result. */
export type StoredCall = { name: string; input: Json; output: Json }

/** A message of a task. Its text has `[image]` for each of its `images`. */
export interface StoredMessage {
  role: 'user' | 'assistant'
  text: string
  images?: StoredImage[]
  /** The calls that the assistant made before it said `text`. */
  toolCalls?: StoredCall[]
}

/** Something in an imported log that could not be read. */
export interface Unread {
  /**
   * `content`: the step or call is known, but not its text.
   * `part`: a part of unknown kind. `task`: the log starts after the user's request.
   */
  of: 'thinking' | 'content' | 'part' | 'task'
  what: string
}

/** The eval's options that affected a run's score. */
export interface Scoring {
  /** The entries of `ignore` that matched. A regular expression is stored as the quotes that it matched. */
  ignore?: { pattern: string; quote?: string }[]
  /** The user's own patterns that were found, each with its rubric or with what its function returned. */
  patterns?: {
    name: string
    severity?: string
    suggestion?: string
    rubric?: string
    matches?: { quote?: string; step?: number; description?: string; confidence?: number }[]
  }[]
  decidedBy?: string
}

interface EventData {
  'trace.start': {
    version: number
    id?: string
    eval?: string
    task?: string
    /** Which of its eval's `variants` made the run. */
    variant?: string
    /** If the test was renamed, the snapshot that this one was copied from. */
    copyOf?: string
    trial?: number
    model?: string
    /** The id of the model that judges this run while `judge` is unset. */
    defaultJudge?: string
    /** The user's settings that shape the requests. */
    settings?: JsonObject
    /** The task's earlier messages, which are not steps of the run. */
    history?: StoredMessage[]
    secrets?: SecretSources
    /** A digest of each named prompt that the user's own agent sent whole, by its file and key. */
    prompts?: Record<string, string>
    volatile?: VolatileValue[]
    /**
     * The task was found to be flaky. `against` is the id of its recording at the ref, and `failure` a digest of the
     * failure that is tolerated, if this run has one.
     */
    flaky?: Flakiness & { against: string; failure?: string }
    /** True if this run failed and an earlier recording of the task passed. */
    followsPass?: boolean
    /** In a snapshot's file, how many events it has, and their digest. */
    events?: number
    digest?: string
  }
  prompt: { text: string; file?: string }
  tools: { tools: ToolDefinition[] }
  user: Pick<StoredMessage, 'text' | 'images'>
  /** In an imported log, extra text shown to the model, such as an attached file. It is not read for instructions. */
  context: { text: string }
  /** Among several conversations, what the user really said (a stored message, or `text`), and the step that came next. */
  turn: { step: EventRef; user?: EventRef; text?: string }
  /**
   * What the simulated user's model wrote. Without `text`, it ended the conversation.
   * `output` is the answer that it had read, when that is not simply the last reply.
   */
  'user.simulated': { text?: string; output?: string; usage?: TokenUsage; usd?: number }
  /** Opens a step. The reply's thinking, text and calls follow it. */
  'model.response': StepLinks & {
    model?: string
    stop?: StopReason
    /** The provider's own stop reason, when `stop` is `other`. */
    stopDetail?: string
    usage?: TokenUsage
    usd?: number
    ms?: number
    /** Lets the built-in loop go on from this reply with a live call. See `snapshot/echo.ts`. */
    echo?: Echo
  }
  thinking: { text: string; redacted?: boolean }
  text: { text: string }
  /** `input` is the raw text when it is not valid JSON. The provider itself runs a `server` call. */
  'tool.call': { id: string; name: string; input: Json; server?: boolean }
  'tool.result': {
    id: string
    /** The step that made the call, where another conversation may have used the same id. */
    of?: EventRef
    output: Json
    /** When this is absent, `looksLikeError` decides from the output. */
    isError?: boolean
    failure?: CallFailure
    /** The part of a failure's output that came from the user's code: the tool's error, or the guard's reason. */
    reason?: string
    /** A digest of the images and PDFs that the model got with it. */
    files?: string
    /** True if `output` has only part of an MCP result: its structured content or, without that, its text. */
    isPartial?: boolean
    ms?: number
  }
  unread: Unread
  'cache.hit': { id: string; name: string }
  'cache.miss': { id: string; name: string }
  clock: { now: number; seed: string }
  exchange: StoredExchange
  /** The changes that one reply's calls made to `state`. Stored if a replay doesn't run all those calls. */
  state: { changes: StateChange[] }
  /** `output` is present when it is not simply the last reply. */
  'trace.end': { status: Status; output?: string; ms?: number }
  judge: {
    question: JudgeQuestion
    /** The judge's model id and parameters, and the answer that it judged if the user's own agent wrote that. */
    settings: JsonObject
    verdict: Json
    usage?: TokenUsage
    usd?: number
  }
  /** The task's verdict when the file was written. */
  outcome: {
    passed: boolean
    failure?: string
    scorers?: Record<string, number>
    /** The share of the task's trials that must pass, where that is not all of them. */
    passRate?: number
    /** Set if the failure may depend on something that a replay lacks: `secrets`, or the tools that it does not run. */
    checks?: string
    scoring?: Scoring
  }
}

export type EventName = keyof EventData

/**
 * `sourceIndex` is the index of the event's message in an imported transcript.
 * `agent` is absent for the run's first agent, and so for the built-in loop.
 */
export type DataOf<Name extends EventName> = EventData[Name] & { sourceIndex?: number; agent?: string }

/** An event before it gets its timestamp. */
export type EventBody<Name extends EventName = EventName> = {
  [N in Name]: { name: N; data: DataOf<N> }
}[Name]

/** One line of a trace. `ts` is in milliseconds. Steps, calls and usage are all derived from these events. */
export type TraceEvent<Name extends EventName = EventName> = EventBody<Name> & { ts: number }

export function eventsNamed<Name extends EventName>(events: TraceEvent[], name: Name): TraceEvent<Name>[] {
  return events.filter((event) => event.name === name) as TraceEvent<Name>[]
}
