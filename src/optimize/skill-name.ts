import { TracegateError } from '../util/errors.ts'

const MAX_LENGTH = 64

/** The nearest valid name. */
export function toSkillName(text: string): string {
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? ['skill']
  return words.join('-').slice(0, MAX_LENGTH).replace(/-$/, '')
}

export function checkSkillName(name: string): void {
  if (typeof name === 'string' && name === toSkillName(name)) return
  throw new TracegateError(
    'config',
    `The skill name ${JSON.stringify(name)} is not valid. Use up to ${MAX_LENGTH} lower-case letters, digits and single hyphens between them, as in "${toSkillName(String(name))}".`,
  )
}
