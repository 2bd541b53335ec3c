import type { Vars } from '../agent/prompt.ts'
import {
  TASK_RULES as AGENT_RULES,
  type Task as AgentTask,
  type AnyTask as AnyAgentTask,
} from '../agent/task.ts'
import { TracegateError } from '../util/errors.ts'
import { is, type Rule } from '../util/options.ts'
import type { Ignore } from './options.ts'
import type { ListedScorer } from './scorers/types.ts'

/** One thing to ask of the agent. A plain string is a task with only an `input`. */
export interface Task<Expected = unknown, TaskVars extends Vars = Vars, Said = string>
  extends AgentTask<Expected, TaskVars, Said> {
  /** Known false alarms. They add to the eval's and the plugin's. */
  ignore?: readonly Ignore[]
  /** What a correct run does, in a sentence. The judge checks it. */
  should?: string
}

/** A task with any kind of input. */
export interface AnyTask extends AnyAgentTask, Pick<Task, 'ignore' | 'should'> {}

export const TASK_RULES: Record<keyof Task, Rule> = {
  ...AGENT_RULES,
  ignore: is.listOf(is.object),
  should: is.text,
}

/** A task's `should` as a scorer. */
export const scorersOfTask = ({ should }: AnyTask): ListedScorer[] =>
  should ? [{ name: 'should', rubric: should, threshold: 70 }] : []

export function checkShould(where: string, { should }: AnyTask, hasJudge: boolean): void {
  if (should && !hasJudge)
    throw new TracegateError(
      'config',
      `${where} has "should", and no judge to check it. Set judge: true on the plugin or the eval, or use "expected" and a scorer.`,
    )
}
