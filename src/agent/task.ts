import { is, type Rule } from '../util/options.ts'
import type { Fault } from './faults.ts'
import { HISTORY_RULE, type History, INPUT_RULE, type Input } from './input.ts'
import type { Vars } from './prompt.ts'
import type { Unchecked } from './tool.ts'
import type { User } from './user.ts'

/** Whether the user allows a tool call that asks for approval. */
export type Approve = boolean | ((call: { name: string; input: Unchecked }) => boolean | Promise<boolean>)

/** One thing to ask of the agent. A plain string is a task with only an `input`. */
export interface Task<Expected = unknown, TaskVars extends Vars = Vars, Said = string> {
  /** Names the test and its snapshot. Defaults to the input. */
  name?: string
  /** The user's first message: text, content parts or, for `agent`, any JSON value. */
  input: Said
  /** The messages that came before `input`. */
  history?: History
  /** The right answer, for the judge, scorers and `assert`. */
  expected?: Expected
  /** Values for the prompt's `{{name}}` placeholders. */
  vars?: TaskVars
  /** Replaces the eval's threshold. */
  threshold?: number
  /** `true` keeps the task out of the optimizer's search until a new prompt makes it worse. `false` keeps it in. */
  holdout?: boolean
  /** A known failure: it is tolerated while it fails, and fails the run once it passes. */
  fails?: boolean
  /** Replaces the eval's `user`. */
  user?: User
  /** Replaces the eval's `faults`. */
  faults?: readonly Fault[]
  /** Replaces the eval's `approve`. */
  approve?: Approve
}

/** A task with any kind of input. */
export type AnyTask = Task<unknown, Vars, Input>

/** The input of a task that was written as a string or as an object. */
export type InputOf<Given> = Given extends { input: infer Said }
  ? Said extends string
    ? string
    : Said
  : string

/** The content type of the messages in a task's history. */
export type EarlierOf<Given> = Given extends { history: readonly { content: infer Content }[] }
  ? Content
  : string

export const TASK_RULES: Record<keyof Task, Rule> = {
  name: is.text,
  input: INPUT_RULE,
  history: HISTORY_RULE,
  expected: is.anything,
  vars: is.object,
  threshold: is.score,
  holdout: is.boolean,
  fails: is.boolean,
  user: is.either(is.listOf(is.text), is.object),
  faults: is.listOf(is.object),
  approve: is.either(is.boolean, is.function),
}
