import { existsSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { TRACES_FOLDER } from '../snapshot/names.ts'
import {
  displayPath,
  isAlive,
  namesIn,
  readIfExists,
  removeAbandoned,
  writeAtomically,
} from '../util/files.ts'

/** The new bytes of one file. */
export interface FileChange {
  file: string
  content: Buffer
}

interface Entry {
  /** From the project's root. */
  file: string
  /** In base64. `before` is absent for a new file. */
  before?: string
  after: string
}

const JOURNAL = /^applying-(\d+)\.json$/
/** The journal is git-ignored. If it were committed, it would roll back files in every other checkout. */
const IGNORED = '/.gitignore\n/applying-*\n'

const journalFolder = (root: string): string => join(root, '.tracegate')
const contentOf = (file: string): string | undefined =>
  existsSync(file) ? readFileSync(file, 'base64') : undefined

/**
 * Writes all of the files, or none. The change is saved to a journal first. A failed write is rolled back at once. If
 * the process is killed, the next run rolls back.
 */
export function applyChanges(root: string, changes: FileChange[]): void {
  const entries = changes.map(
    ({ file, content }): Entry => ({
      file: displayPath(file, root),
      before: contentOf(file),
      after: content.toString('base64'),
    }),
  )
  const journal = join(journalFolder(root), `applying-${process.pid}.json`)
  const ignore = join(dirname(journal), '.gitignore')
  if (!existsSync(ignore)) writeAtomically(ignore, IGNORED)
  writeAtomically(journal, JSON.stringify(entries))
  try {
    for (const entry of entries) put(root, entry, 'after')
  } catch (error) {
    for (const entry of entries) put(root, entry, 'before')
    removeJournal(journal)
    throw error
  }
  removeJournal(journal)
}

function removeJournal(journal: string): void {
  rmSync(journal, { force: true })
  const ignore = join(dirname(journal), '.gitignore')
  if (readIfExists(ignore) === IGNORED) rmSync(ignore, { force: true })
}

/**
 * Rolls back an `applyChanges` that was killed, and returns the affected prompt files. It never finishes the change,
 * because a file with its old content may have been reverted by the user.
 */
export function undoInterruptedChanges(root: string): string[] {
  const folder = journalFolder(root)
  removeAbandoned(folder)
  return namesIn(folder).flatMap((name) => {
    const journal = join(folder, name)
    const pid = Number(JOURNAL.exec(name)?.[1])
    if (!pid || (pid !== process.pid && isAlive(pid))) return []

    const entries: Entry[] = JSON.parse(readFileSync(journal, 'utf8'))
    for (const folder of new Set(entries.map(({ file }) => dirname(resolve(root, file)))))
      removeAbandoned(folder)
    const undone = halfDone(root, entries)
    for (const entry of undone) put(root, entry, 'before')
    removeJournal(journal)
    return undone.length ? entries.filter((entry) => !isSnapshot(entry)).map(({ file }) => file) : []
  })
}

const isSnapshot = ({ file }: Entry): boolean => file.split('/').includes(TRACES_FOLDER)

/** The files to roll back: none if the change was completed. A file that was edited since is left alone. */
function halfDone(root: string, entries: Entry[]): Entry[] {
  const is = (entry: Entry, side: 'before' | 'after'): boolean =>
    contentOf(resolve(root, entry.file)) === entry[side]
  if (entries.every((entry) => is(entry, 'after'))) return []
  // A snapshot that is neither old nor new came from a checkout. The prompt did too, so it is not rolled back.
  const isCheckedOut = entries.some(
    (entry) => isSnapshot(entry) && !is(entry, 'before') && !is(entry, 'after'),
  )
  return entries.filter(
    (entry) => is(entry, 'after') && !is(entry, 'before') && (isSnapshot(entry) || !isCheckedOut),
  )
}

function put(root: string, entry: Entry, side: 'before' | 'after'): void {
  const [file, content] = [resolve(root, entry.file), entry[side]]
  if (contentOf(file) === content) return
  if (content === undefined) rmSync(file)
  else writeAtomically(file, Buffer.from(content, 'base64'))
}
