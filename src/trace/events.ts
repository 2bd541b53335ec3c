import type { Json, JsonObject } from '../util/json.ts'

/** The version on the first line of a trace file. */
export const FORMAT_VERSION = 2

/** A tool as the model was told of it. */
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
  /** Searches that the provider ran, and bills by the piece. */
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

/** How a run ended. `stopped` is any other stop by the provider; `incomplete` breaks off before a reply; `threw` is the user's own agent. */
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

/** Where a step stands among several agents or conversations. A step that simply carries on has none of these. */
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

/** The numbers of the placeholders whose values another machine may lack. The rest matched an expression. */
export interface SecretSources {
  /** Keys and other credentials. */
  keys?: number[]
  /** The strings in `redact`. */
  listed?: number[]
  /** Secrets that were recognized without being listed. */
  found?: number[]
  /** Placeholders of which the recording does not say what they hide. */
  unknown?: number[]
  /** By number, where a later run finds the value: a variable, an entry of `redact`, or the test's own text. */
  origins?: Record<number, string>
}

/** A generated value that is new in each run of the same code. On replay it stands for that run's value. */
export interface VolatileValue {
  /** `path` is a temporary one, and `folder` is the project's. */
  kind: 'id' | 'timestamp' | 'duration' | 'port' | 'path' | 'folder'
  value: string
  /** The word before it, where the value alone could be anything. */
  label?: string
  /** What a second run had in its place, if that differed. */
  other?: string
  /** For a timestamp, the minutes from the moment of the run to the moment that it names. */
  minutesAhead?: number
}

/** A reply as its API wants it back, where the reply's events lack something, such as a thinking block's signature. */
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

/** What `tracegate confirm` saw in fresh runs of a task, as it was at a git ref and as it is. */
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

/** What an eval's options did to a run's score. */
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
    /** The snapshot of the test's former name, where this one was copied from it. */
    copyOf?: string
    trial?: number
    model?: string
    /** The id of the model that judges this run while `judge` is unset. */
    defaultJudge?: string
    /** The user's settings that shape the requests. */
    settings?: JsonObject
    /** The task's earlier messages. They are no steps of the run. */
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
    /** It fails, and the task passed in an earlier recording. */
    followsPass?: boolean
    /** In a snapshot's file, how many events it has, and their digest. */
    events?: number
    digest?: string
  }
  prompt: { text: string; file?: string }
  tools: { tools: ToolDefinition[] }
  user: Pick<StoredMessage, 'text' | 'images'>
  /** In an imported log, what the program showed the model, such as an attached file. It is no request and no rule. */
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
    /** The provider's own word, when `stop` is `other`. */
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
    /** The user's own words within a failure's output: what the tool threw, or why the guard refused. */
    reason?: string
    /** A digest of the images and PDFs that the model got with it. */
    files?: string
    /** Of an MCP result, `output` holds only the structured content, or else the text. */
    isPartial?: boolean
    ms?: number
  }
  unread: Unread
  'cache.hit': { id: string; name: string }
  'cache.miss': { id: string; name: string }
  clock: { now: number; seed: string }
  exchange: StoredExchange
  /** What the calls of one reply did to `state`, where a replay does not run them all. */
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
    /** Set where the failure may rest on what a replay lacks: `secrets`, or else the tools that it does not run. */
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

/** An event that has no time yet. */
export type EventBody<Name extends EventName = EventName> = {
  [N in Name]: { name: N; data: DataOf<N> }
}[Name]

/** One line of a trace. `ts` is in milliseconds. Everything else is a view of these. */
export type TraceEvent<Name extends EventName = EventName> = EventBody<Name> & { ts: number }

export function eventsNamed<Name extends EventName>(events: TraceEvent[], name: Name): TraceEvent<Name>[] {
  return events.filter((event) => event.name === name) as TraceEvent<Name>[]
}
