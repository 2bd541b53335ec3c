import type { Flakiness } from '../trace/events.ts'
import { oneLine } from '../util/text.ts'
import { partsOfEdit } from './edit-parts.ts'
import type { BrokenTask, RunOnce } from './types.ts'

const FEWEST_RUNS = 4
const MOST_RUNS = 12
/** The most chance that a part which did nothing passes all of its runs. */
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
 * Finds the one part of an edit without which a task passes again, if the edit has several. Each is taken back
 * alone, and is cleared as soon as the task still fails.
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
  // A task that also failed now and then before the edit may do so without its cause.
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
