import { TracegateError } from '../../util/errors.ts'
import { type Json, textOf, toJson, tryParseJson } from '../../util/json.ts'
import { oneLine } from '../../util/text.ts'

/** `expected` as JSON. A CSV file holds a list or an object as its text. */
export function structured(expected: unknown): Json {
  const parsed =
    typeof expected === 'string' && /^\s*[[{]/.test(expected) ? tryParseJson(expected) : undefined
  return parsed ?? toJson(expected)
}

/** The accepted answers: the items of `expected` if it is a list, and otherwise `expected` itself. */
export function acceptedAnswers(kind: string, expected: unknown): string[] {
  const answers = [structured(expected)].flat()
  const isAnswer = (answer: Json): boolean => typeof answer !== 'object' && String(answer).trim() !== ''
  if (answers.length && answers.every(isAnswer)) return answers.map(String)
  throw new TracegateError(
    'config',
    `${kind}() needs "expected" to be text, a number, or a list of those with no blank item, not ${oneLine(textOf(toJson(expected)), 60)}. To compare data, use jsonMatch().`,
  )
}
