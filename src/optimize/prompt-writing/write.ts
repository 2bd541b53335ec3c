import { findText } from '../../agent/prompt-keys/find.ts'
import { type KeyedSource, keyError } from '../../agent/prompt-keys/key.ts'
import { dedent } from '../../agent/prompt-keys/script-text.ts'
import { oneLine, withoutIndent } from '../../util/text.ts'
import { placeholdersIn } from '../placeholders.ts'
import { splitAtMarks } from './literal.ts'
import { marksOf, writeInScript } from './script.ts'
import { writeInYaml } from './yaml.ts'

/** The file's source with `text` at the key. The result is parsed again to check that it reads as `text`. */
export function writeText(keyed: KeyedSource, text: string): string {
  const old = findText(keyed)
  if (text === old.text) return keyed.source
  const written = 'pieces' in old ? writeInScript(keyed, old, text) : writeInYaml(keyed, old, text)
  if (written !== undefined) return written
  throw keyError(keyed, 'cannot hold the new prompt. Move the prompt to its own text file.', old.start)
}

/** A prompt without its indentation and surrounding blank lines. `layOut` adds them back to a rewrite. */
export function editableText(keyed: KeyedSource): { text: string; layOut(text: string): string } {
  const found = findText(keyed)
  const isInCode = 'pieces' in found
  const isLaidOut = isInCode && (/^[ \t]*\n/.test(found.text) || found.steps.includes(dedent))
  const { text, indentation } = isLaidOut ? withoutIndent(found.text) : { text: found.text, indentation: '' }
  const start = /^\s*\n/.exec(text)?.[0] ?? ''
  const end = text.slice(Math.max(start.length, text.trimEnd().length))
  if (isInCode) checkMarks(keyed, found.text, marksOf(found), found.start)
  return {
    text: text.slice(start.length).trimEnd(),
    layOut: (body) => (start + body + end).replace(/\n(?=[^\n]*\S)/g, `\n${indentation}`),
  }
}

/** Throws if a `${…}` expression cannot be distinguished from plain text, since the guards see only text. */
function checkMarks(keyed: KeyedSource, text: string, marks: string[], offset: number): void {
  const seen = placeholdersIn(text).map((placeholder) => placeholder.text)
  const written = splitAtMarks(text, marks).filter((_, index) => index % 2)
  const count = (list: string[], mark: string): number => list.filter((other) => other === mark).length
  const unclear = marks.find(
    (mark) => !seen.some((other) => other.includes(mark)) || count(written, mark) !== count(marks, mark),
  )
  if (unclear) {
    const fix = 'Assign the expression to a variable with a unique name, and use that.'
    throw keyError(
      keyed,
      `has ${oneLine(unclear, 60)}, which cannot be distinguished from the text around it. ${fix}`,
      offset,
    )
  }
}
