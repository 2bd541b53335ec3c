import { readFileSync, realpathSync } from 'node:fs'
import { type PromptFile, promptIn, readPrompt } from '../agent/prompt.ts'
import { findText } from '../agent/prompt-keys/find.ts'
import { formatOf } from '../agent/prompt-keys/key.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath, encodingOf, readTextFile } from '../util/files.ts'
import { mapValues } from '../util/json.ts'
import type { FileChange } from './change-set.ts'
import { editableText, writeText } from './prompt-writing/write.ts'
import type { Prompts } from './types.ts'

/** Where a prompt lives: a whole file, or one value in it. */
export type PromptPlace = Pick<PromptFile, 'file' | 'key'>

export const describePlace = ({ file, key }: PromptPlace, root?: string): string =>
  displayPath(file, root) + (key === undefined ? '' : `#${key}`)

/** An id that is the same for every symlink or key that leads to one prompt. Valid until the file changes. */
export function identityOf({ file, key }: PromptPlace): string {
  const start =
    key === undefined ? '' : findText({ file, key, source: readTextFile(file, 'prompt file') }).start
  return `${realpathSync.native(file)}:${start}`
}

/** Prompts that are optimized together, with their files' current content. This class never writes. */
export class PromptFiles {
  /** The original texts, as the rewriter gets them. */
  readonly texts: Prompts
  readonly #places: Record<string, PromptPlace>
  readonly #files = new Map<string, { bytes: Buffer; source: string }>()

  constructor(places: Record<string, PromptPlace>) {
    this.#places = mapValues(places, ({ file, key }) => ({ file: realpathSync.native(file), key }))
    this.texts = mapValues(this.#places, ({ file, key }) => {
      const source = readTextFile(file, 'prompt file')
      this.#files.set(file, { bytes: readFileSync(file), source })
      if (key !== undefined) return editableText({ file, source, key }).text
      if (formatOf(file) !== 'script') return readPrompt(file).text
      throw new TracegateError(
        'config',
        `${displayPath(file)} is code, and the optimizer would rewrite all of it. Select the prompt with a key, as in { key: 'SYSTEM_PROMPT' } or --key SYSTEM_PROMPT.`,
      )
    })
  }

  /** The files that would change, each in its own encoding and line endings. */
  changesFor(texts: Prompts): FileChange[] {
    return [...this.#sourcesFor(texts)].map(([file, source]) => {
      const { bytes = Buffer.of() } = this.#files.get(file) ?? {}
      const encoding = encodingOf(bytes)
      const hasMark = encoding !== 'utf-8' || bytes.toString('utf8', 0, 3) === '\uFEFF'
      const content = Buffer.from(
        (hasMark ? '\uFEFF' : '') + source,
        encoding === 'utf-8' ? 'utf8' : 'utf16le',
      )
      return { file, content: encoding === 'utf-16be' ? content.swap16() : content }
    })
  }

  /** One prompt, as `prompt()` would read it if `texts` were written to the files. */
  read(name: string, texts: Prompts): PromptFile {
    const { file, key } = this.#places[name] as PromptPlace
    return promptIn(file, this.#sourcesFor(texts).get(file) ?? this.#files.get(file)?.source ?? '', key)
  }

  checkUnedited(): void {
    for (const [file, { bytes }] of this.#files) {
      if (readFileSync(file).equals(bytes)) continue
      throw new TracegateError(
        'input',
        `${displayPath(file)} was edited during the optimization, so the new prompt was not written. Run --optimize again.`,
      )
    }
  }

  #sourcesFor(texts: Prompts): Map<string, string> {
    const sources = new Map<string, string>()
    for (const [name, { file, key }] of Object.entries(this.#places)) {
      const text = texts[name]
      if (text === undefined || text === this.texts[name]) continue
      const source = sources.get(file) ?? this.#files.get(file)?.source ?? ''
      if (key === undefined) sources.set(file, source.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text)
      else
        sources.set(file, writeText({ file, source, key }, editableText({ file, source, key }).layOut(text)))
    }
    return sources
  }
}

/** Prompts that are optimized together, by name. */
export type PromptGroup = Record<string, PromptPlace>
