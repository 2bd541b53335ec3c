import type { Json } from '../util/json.ts'
import type { CallFailure, DataOf, StopReason, TokenUsage, ToolDefinition } from './events.ts'

/** Where something happened: its step, counted from 1, and its message in an imported transcript. */
export interface Place {
  step: number
  sourceIndex?: number
}

/** One block of the model's thinking. A redacted block has no text. */
export interface Thinking extends Place {
  text: string
  redacted: boolean
}

/** Something the user said. Its `step` is the one that replies to it. */
export interface UserMessage extends Place {
  text: string
}

/** A call and its result. */
export interface ToolCall extends Place {
  id: string
  name: string
  input: Json
  /** Undefined when the call got no result. */
  output: Json | undefined
  /** The output as the model read it. */
  outputText: string
  isError: boolean
  failure?: CallFailure
  /** The provider ran it. */
  server?: boolean
  /** Whether the tool is declared to read or to write. */
  effect?: ToolDefinition['effect']
  cached?: boolean
  ms?: number
  resultSourceIndex?: number
}

/** What one step's request held. */
export interface Given {
  prompt: string
  tools: ToolDefinition[]
  /** The messages that were new to its conversation, whoever wrote them. */
  messages: UserMessage[]
  /** The step whose conversation it continues. */
  after?: number
}

/** One reply of the model, with the results of its calls. */
export interface Step extends Place {
  /** The agent's label. Steps with the same system prompt or agent name share one. A lone agent is "agent". */
  agent: string
  /** Absent when the run is one conversation with one prompt and one set of tools. */
  given?: Given
  /** True for a step outside the conversation with the user, such as a guardrail, a router or a tool's model call. */
  aside?: boolean
  /** The tool call that was running while this step's conversation took place. */
  within?: { step: number; name: string }
  /** What the user said since the step before. */
  userMessages: UserMessage[]
  /** In an imported log, other text that the model was shown since the previous step, such as an attached file. */
  context?: UserMessage[]
  thinking: Thinking[]
  text: string
  toolCalls: ToolCall[]
  stop?: StopReason
  usage?: TokenUsage
  /** The model's time, without the tools'. */
  ms?: number
}

/** A step, with its `model.response` data and the step that it continues. */
export interface LinkedStep {
  step: Step
  given: Given
  data: DataOf<'model.response'>
  parent: LinkedStep | undefined
}
