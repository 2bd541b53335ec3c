import type { Run } from '../trace/view.ts'
import { PATTERN_NAMES, type PatternName } from './patterns.ts'
import type { Finding } from './types.ts'

/** Why a run from a log cannot be scored, if anything other than thinking or the task was left unread. */
export function whyUnscored({ unread = [] }: Pick<Run, 'unread'>): string | undefined {
  const gap = unread.find(({ of }) => of === 'content' || of === 'part')
  return gap && `the log was not read whole: ${gap.what}`
}

/** The patterns that could be hiding in what was left unread, each with the reason. `custom` are the user's own. */
export function unassessedByUnread(run: Run, custom: string[]): Record<string, string> {
  const first = run.unread?.find(({ of }) => of !== 'task')
  if (!first) return {}
  const unscored = whyUnscored(run)
  const names = unscored ? [...PATTERN_NAMES, ...custom] : ['incomplete_reasoning' satisfies PatternName]
  return Object.fromEntries(
    names.map((name) => [name, unscored ?? `the thinking was not read: ${first.what}`]),
  )
}

/** Marks `hallucination` unassessed if it has hints and the log lacks the task, which may be their source. */
export function unassessedWithoutTask({ unread = [] }: Run, hints: Finding[]): Record<string, string> {
  const task = unread.find(({ of }) => of === 'task')
  const isOpen = task && hints.some(({ pattern }) => pattern === 'hallucination')
  return isOpen ? { hallucination: `a claim has no support, unless in ${task.what}` } : {}
}

/** Patterns that report something as missing from the run, when it may be in the part that was not read. */
const OF_ABSENCE = new Set<string>([
  'hallucination',
  'goal_abandonment',
  'missing_validation',
  'premature_conclusion',
] satisfies PatternName[])

export const needsWholeRun = (pattern: string): boolean => OF_ABSENCE.has(pattern)
