import { createHash } from 'node:crypto'

export function digest(text: string, length = 16): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length)
}
