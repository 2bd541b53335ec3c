import { structuredPatch } from 'diff'
import { type Candidate, changedNames, shownName, textOfPrompt } from '../optimize/candidate.ts'
import { oneLine, printable } from '../util/text.ts'

/** The changed stretches of a prompt. Each line starts with `+`, `-` or a space. */
export function promptHunks(before: string, after: string): string[][] {
  const { hunks } = structuredPatch(
    '',
    '',
    printable(`${before.trimEnd()}\n`),
    printable(`${after.trimEnd()}\n`),
    '',
    '',
    { context: 2 },
  )
  return hunks.map(({ lines }) => lines)
}

/**
 * `promptHunks` for every prompt that differs.
 * With several prompts, each one's first hunk starts with its name.
 */
export function iterationHunks(before: Candidate, after: Candidate): string[][] {
  return changedNames(before, after).flatMap((name) => {
    const [first = [], ...rest] = promptHunks(textOfPrompt(before, name), textOfPrompt(after, name))
    return [shownName(after) === undefined ? first : [` [${oneLine(name, 200)}]`, ...first], ...rest]
  })
}
