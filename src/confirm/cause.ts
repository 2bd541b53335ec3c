import type { Flakiness } from '../trace/events.ts'
import { oneLine } from '../util/text.ts'
import { partsOfEdit } from './edit-parts.ts'
import type { BrokenTask, RunOnce } from './types.ts'

const FEWEST_RUNS = 4
const MOST_RUNS = 12
/** The highest accepted chance that an irrelevant change is named as the cause. */
const BY_CHANCE = 0.05

export interface PromptEdit {
  file: string
  shownFile: string
  before: string
  after: string
}

export interface CauseSearch<Task> {
  run: RunOnce<Task>
  callsLeft(): number
  redact(text: string): string
}

/**
 * Finds which part of a prompt edit broke a task. It reverts one part at a time, and rules a part out as soon as the
 * task still fails. Returns undefined if the edit has only one part.
 */
export async function findCause<Task extends BrokenTask>(
  task: Task,
  { before, after }: Flakiness,
  edits: PromptEdit[],
  { run, callsLeft, redact }: CauseSearch<Task>,
): Promise<string | undefined> {
  let suspects = edits.flatMap((edit) =>
    partsOfEdit(edit.before, edit.after).map((part) => ({ ...edit, ...part, passed: 0, runs: 0 })),
  )
  if (suspects.length < 2) return undefined
  // If the task sometimes failed before the edit, allow one failure.
  const slack = Number(before.passed < before.runs)
  const toBeSure = Math.log(BY_CHANCE / suspects.length) / Math.log(after.passed / after.runs)
  const needed = Math.min(MOST_RUNS, Math.max(FEWEST_RUNS, Math.ceil(toBeSure)) + 2 * slack)

  for (let round = 0; round < needed && suspects.length; round++) {
    if (callsLeft() < task.calls * (suspects.length + needed - round - 1)) return undefined
    for (const suspect of suspects) {
      const [result] = await run([task], { [suspect.file]: suspect.without })
      suspect.runs++
      suspect.passed += Number(result?.passed)
    }
    suspects = suspects.filter(({ passed, runs }) => runs - passed <= slack)
  }
  const causes = suspects.map(({ shownFile, line, words, passed, runs }) => {
    const which = words ? ` ("${oneLine(redact(words), 60)}")` : ''
    return `${shownFile}: without your change to line ${line}${which}, ${passed} of ${runs} pass`
  })
  return causes.join('; ') || undefined
}
