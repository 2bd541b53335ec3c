import { existsSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { TRACES_FOLDER } from '../run/paths.ts'
import { displayPath, isAlive, namesIn, removeAbandoned, writeAtomically } from '../util/files.ts'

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

const journalFolder = (root: string): string => join(root, '.tracegate')
const contentOf = (file: string): string | undefined =>
  existsSync(file) ? readFileSync(file, 'base64') : undefined

/**
 * Changes several files as one. No file system can, so the whole change is first written to a journal:
 * a failed write is rolled back at once, and after a kill the next run finishes the job.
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
  writeAtomically(journal, JSON.stringify(entries))
  try {
    for (const entry of entries) put(root, entry, 'after')
  } catch (error) {
    for (const entry of entries) put(root, entry, 'before')
    rmSync(journal)
    throw error
  }
  rmSync(journal)
}

/** Completes what a killed `applyChanges` began. Returns the prompt files that it concerned. */
export function finishInterruptedChanges(root: string): string[] {
  const folder = journalFolder(root)
  removeAbandoned(folder)
  return namesIn(folder).flatMap((name) => {
    const journal = join(folder, name)
    const pid = Number(JOURNAL.exec(name)?.[1])
    if (!pid || (pid !== process.pid && isAlive(pid))) return []

    const entries: Entry[] = JSON.parse(readFileSync(journal, 'utf8'))
    const isUntouched = ({ file, before, after }: Entry): boolean =>
      [before, after].includes(contentOf(resolve(root, file)))
    for (const folder of new Set(entries.map(({ file }) => dirname(resolve(root, file)))))
      removeAbandoned(folder)
    // If someone has edited a file since, theirs stays, and the others go back to how they were.
    const side = entries.every(isUntouched) ? 'after' : 'before'
    for (const entry of entries.filter(isUntouched)) put(root, entry, side)
    rmSync(journal, { force: true })
    const files = side === 'after' ? entries.map(({ file }) => file) : []
    return files.filter((file) => !file.split('/').includes(TRACES_FOLDER))
  })
}

function put(root: string, entry: Entry, side: 'before' | 'after'): void {
  const [file, content] = [resolve(root, entry.file), entry[side]]
  if (contentOf(file) === content) return
  if (content === undefined) rmSync(file)
  else writeAtomically(file, Buffer.from(content, 'base64'))
}
