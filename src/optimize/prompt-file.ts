import { readFileSync, realpathSync } from 'node:fs'
import { readPrompt } from '../agent/prompt.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath, encodingOf } from '../util/files.ts'
import type { FileChange } from './change-set.ts'

/** A prompt file that is about to be optimized. */
export interface OpenPrompt {
  text: string
  /** The change that gives the file a new text, in its own encoding and line endings. Throws if it was edited meanwhile. */
  replacement(text: string): FileChange
}

export function openPrompt(file: string): OpenPrompt {
  const bytes = readFileSync(file)
  const encoding = encodingOf(bytes)
  const raw = new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes)
  return {
    text: readPrompt(file).text,
    replacement(text) {
      if (!readFileSync(file).equals(bytes)) {
        throw new TracegateError(
          'input',
          `${displayPath(file)} was edited while it was being optimized, so it is left as it is. Run --optimize again.`,
        )
      }
      const saved = `${raw.startsWith('\uFEFF') ? '\uFEFF' : ''}${raw.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text}`
      const content = Buffer.from(saved, encoding === 'utf-8' ? 'utf8' : 'utf16le')
      return { file: realpathSync(file), content: encoding === 'utf-16be' ? content.swap16() : content }
    },
  }
}
