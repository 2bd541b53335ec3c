import type { RunnerTestFile } from 'vitest'
import { readIfExists } from '../../util/files.ts'
import { once } from '../../util/once.ts'
import { escapeRegExp } from '../../util/text.ts'

export interface Location {
  line: number
  column: number
}

const NEXT_EVAL = /\bdefineEval[.(<]/

export const sourceOf: (file: RunnerTestFile) => string = once(({ filepath }) => readIfExists(filepath) ?? '')

/** Where a task's name is written in the eval at `ofEval`. A task from elsewhere has the eval's own location. */
export function taskLocation(file: RunnerTestFile, ofEval: Location, name: string): Location {
  const literal = new RegExp(`(['"\`])${escapeRegExp(name).replace(/['"`]/g, '\\\\?$&')}\\1`)
  for (const [index, text] of sourceOf(file)
    .split('\n')
    .slice(ofEval.line - 1)
    .entries()) {
    if (index && NEXT_EVAL.test(text)) break
    const column = text.search(literal) + 1
    if (column) return { line: ofEval.line + index, column }
  }
  return ofEval
}
