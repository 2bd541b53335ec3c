import { randomBytes } from 'node:crypto'
import {
  closeSync,
  existsSync,
  fchmodSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import stubborn from 'stubborn-fs'
import { messageOf, systemCodeOf, TracegateError } from './errors.ts'

const RENAME_TIMEOUT = 1000
const TEMPORARY = /\.(\d+)-[0-9a-f]{8}\.tmp$/

/** A temporary file beside its target. `commit` replaces the target with it atomically. */
export class PendingFile {
  readonly #target: string
  readonly #temporary: string
  #descriptor: number | undefined

  constructor(target: string) {
    this.#target = target
    this.#temporary = `${target}.${process.pid}-${randomBytes(4).toString('hex')}.tmp`
    this.#attempt(() => {
      mkdirSync(dirname(target), { recursive: true })
      this.#descriptor = openSync(this.#temporary, 'wx')
      const { mode } = statSync(target, { throwIfNoEntry: false }) ?? {}
      if (mode !== undefined && mode !== statSync(this.#temporary).mode) fchmodSync(this.#descriptor, mode)
    })
  }

  append(content: string | Uint8Array): void {
    const descriptor = this.#descriptor
    if (descriptor !== undefined) this.#attempt(() => writeFileSync(descriptor, content))
  }

  commit(): void {
    this.#attempt(() => {
      if (this.#descriptor !== undefined) fsyncSync(this.#descriptor)
      this.#close()
      // On Windows, a virus scanner or an editor may hold the file for a moment.
      stubborn.retry.renameSync({ timeout: RENAME_TIMEOUT })(this.#temporary, this.#target)
    })
  }

  /** Does nothing after `commit`. */
  discard(): void {
    this.#close()
    if (existsSync(this.#temporary)) rmSync(this.#temporary)
  }

  #close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor)
    this.#descriptor = undefined
  }

  #attempt(work: () => void): void {
    try {
      work()
    } catch (error) {
      this.discard()
      throw cannotWrite(this.#target, error)
    }
  }
}

export function cannotWrite(file: string, error: unknown): TracegateError {
  const fix = systemCodeOf(error) === 'ENOSPC' ? 'Free some disk space' : 'Check that its folder is writable'
  return new TracegateError(
    'disk',
    `Cannot write ${displayPath(file)} (${systemCodeOf(error) ?? messageOf(error)}). ${fix}; what was there is unchanged.`,
  )
}

export function writeAtomically(file: string, content: string | Uint8Array): void {
  const pending = new PendingFile(file)
  pending.append(content)
  pending.commit()
}

/** Empty if there is no such folder. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
  } catch {
    return []
  }
}

/** Removes the temporary files of processes that were killed. */
export function removeAbandoned(folder: string): void {
  for (const name of namesIn(folder)) {
    const pid = TEMPORARY.exec(name)?.[1]
    try {
      if (pid && !isAlive(Number(pid))) rmSync(join(folder, name))
    } catch {
      // A read-only checkout still replays.
    }
  }
}

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0)
    // A killed worker lingers as a zombie until something reaps it, which in a container may be never.
    const stat = `/proc/${pid}/stat`
    return !(existsSync(stat) && /\) Z /.test(readFileSync(stat, 'utf8')))
  } catch (error) {
    return systemCodeOf(error) === 'EPERM'
  }
}

/** Returns undefined if the file does not exist. Throws for any other failure. */
export function readIfExists(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8')
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined
    throw new TracegateError('input', `Cannot read ${displayPath(file)}: ${messageOf(error)}`)
  }
}

/** A text file's encoding: UTF-16 if it starts with that byte order mark, and otherwise UTF-8. */
export function encodingOf(bytes: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le'
  return bytes[0] === 0xfe && bytes[1] === 0xff ? 'utf-16be' : 'utf-8'
}

/** Reads a file that the user named. `what` describes it in errors, as in "prompt file". */
export function readBytes(file: string, what: string): Buffer {
  try {
    return readFileSync(file)
  } catch (error) {
    const code = systemCodeOf(error)
    const reason = code === 'ENOENT' ? 'does not exist' : `cannot be read (${code})`
    throw new TracegateError('input', `The ${what} ${displayPath(file)} ${reason}. Check its path.`)
  }
}

export function readTextFile(file: string, what: string): string {
  const bytes = readBytes(file, what)
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes)
    if (!text.includes('\0')) return text
  } catch {}
  throw new TracegateError('input', `The ${what} ${displayPath(file)} is not UTF-8 text. Save it as UTF-8.`)
}

export function displayPath(file: string, root: string = process.cwd()): string {
  return relative(root, file).replaceAll(sep, '/') || '.'
}
