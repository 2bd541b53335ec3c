import { replacements, sourcesOf, textsOfAnswer } from '../answer.ts'
import { otherName } from '../other-value.ts'
import type { Mutator } from '../types.ts'

const NAME = String.raw`\p{Lu}\p{Ll}+(?:[ -]\p{Lu}\p{Ll}+){0,3}(?![\p{L}\d])`
/** Every sentence starts with a capital, so a name must follow another word or be the whole field. */
const NAMES = new RegExp(String.raw`(?<=[\p{Ll}\d,] [*_"“]{0,2})${NAME}|^${NAME}$`, 'gu')
/** Chinese has no capitals, so a name is two to four characters that stand alone in a source. */
const CHINESE_NAMES = /(?<!\p{Script=Han})\p{Script=Han}{2,4}(?!\p{Script=Han})/gu
const YES_OR_NO = /^(?:Yes|No|Ja|Nein|Oui|Non|Sí|True|False)$/

export const changedName: Mutator = {
  fault: 'changed_name',
  changes: 'answer',
  places(original) {
    const { run } = original
    const sources = sourcesOf(original)
    const names = [
      ...[...textsOfAnswer(run), ...sources].flatMap((text) => text.match(NAMES) ?? []),
      ...sources.flatMap((text) => text.match(CHINESE_NAMES) ?? []),
    ]
    const whole = names.filter((name) => name.includes(' ') && run.output.includes(name))
    const isSurname = (name: string): boolean => whole.some((other) => other.endsWith(` ${name}`))
    return replacements(
      original,
      names.filter((name) => !YES_OR_NO.test(name) && !isSurname(name)),
      (name) => otherName(name, [run.input, run.output, ...sources].join('\n')),
    )
  },
}
