import type { Vars } from '../agent/prompt.ts'
import {
  TASK_RULES as AGENT_RULES,
  type Task as AgentTask,
  type AnyTask as AnyAgentTask,
} from '../agent/task.ts'
import { is, type Rule } from '../util/options.ts'
import type { Ignore } from './options.ts'

/** One thing to ask of the agent. A plain string is a task with only an `input`. */
export interface Task<Expected = unknown, TaskVars extends Vars = Vars, Said = string>
  extends AgentTask<Expected, TaskVars, Said> {
  /** Known false alarms. They add to the eval's and the plugin's. */
  ignore?: readonly Ignore[]
}

/** A task with any kind of input. */
export interface AnyTask extends AnyAgentTask, Pick<Task, 'ignore'> {}

export const TASK_RULES: Record<keyof Task, Rule> = { ...AGENT_RULES, ignore: is.listOf(is.object) }
