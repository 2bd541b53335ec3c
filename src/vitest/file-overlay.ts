import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { Readable } from 'node:stream'

/** Contents in base64, by real path. */
export type FileOverlay = Record<string, string>

type Encoding = BufferEncoding | { encoding?: BufferEncoding | null } | null | undefined

let overlay: FileOverlay = {}
let isInstalled = false

/**
 * Makes this process read `files` in place of what is on disk, until it is called again. Vite, `require` and an
 * agent's own code all read through these functions, so a candidate prompt reaches them with no file changed.
 */
export function overlayFiles(files: FileOverlay): void {
  overlay = files
  if (isInstalled || !Object.keys(files).length) return
  isInstalled = true
  const { readFileSync, readFile, createReadStream, promises } = fs
  const { readFile: readFileAsync } = promises
  Object.assign(fs, {
    readFileSync: (path: string, options: Encoding) =>
      contentOf(path, options) ?? readFileSync(path, options),
    readFile(path: string, ...rest: unknown[]) {
      const content = contentOf(path, rest.length > 1 ? (rest[0] as Encoding) : undefined)
      if (content === undefined) Reflect.apply(readFile, fs, [path, ...rest])
      else process.nextTick(rest.at(-1) as () => void, null, content)
    },
    createReadStream(path: string, options?: BufferEncoding) {
      const content = contentOf(path, options)
      return content === undefined ? createReadStream(path, options) : Readable.from([content])
    },
  })
  Object.assign(promises, {
    readFile: async (path: string, options: Encoding) =>
      contentOf(path, options) ?? readFileAsync(path, options),
  })
  syncBuiltinESMExports()
}

function contentOf(path: fs.PathLike, options: Encoding): string | Buffer | undefined {
  let content: string | undefined
  try {
    content = overlay[fs.realpathSync.native(path)]
  } catch {
    // A file descriptor or a missing file. Leave it to the real function.
  }
  if (content === undefined) return undefined
  const bytes = Buffer.from(content, 'base64')
  const encoding = typeof options === 'string' ? options : options?.encoding
  return encoding ? bytes.toString(encoding) : bytes
}
