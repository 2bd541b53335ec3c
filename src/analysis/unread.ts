import type { Run } from '../trace/view.ts'
import type { Finding } from './types.ts'

/** The reason that an imported run cannot be scored. Unread thinking or a missing task doesn't prevent a score. */
export function whyUnscored({ unread = [] }: Pick<Run, 'unread'>): string | undefined {
  const gap = unread.find(({ of }) => of === 'content' || of === 'part')
  return gap && `part of the log could not be read: ${gap.what}`
}

/** Those of `patterns` that cannot be checked because part of the log was not read, each with the reason. */
export function unassessedByUnread(run: Run, patterns: string[], hints: Finding[]): Record<string, string> {
  const unscored = whyUnscored(run)
  if (unscored) return Object.fromEntries(patterns.map((name) => [name, unscored]))
  const task =
    hints.some(({ pattern }) => pattern === 'hallucination') && run.unread?.find(({ of }) => of === 'task')
  const thinking = run.unread?.find(({ of }) => of !== 'task')
  return {
    ...(task && { hallucination: `a claim has no support, unless in ${task.what}` }),
    ...(thinking && { incomplete_reasoning: `the thinking was not read: ${thinking.what}` }),
  }
}

/** Patterns that report something as missing from the run, when it may be in the part that was not read. */
export const OF_ABSENCE = ['hallucination', 'goal_abandonment', 'missing_validation', 'premature_conclusion']
