import type { Snapshots } from '../report/diff/compare-snapshots.ts'
import { TRACES_FOLDER } from '../snapshot/names.ts'
import { readIfExists } from '../util/files.ts'
import { commitOf, git } from '../util/git.ts'

const SNAPSHOT = new RegExp(`(?:^|/)${TRACES_FOLDER}/.+\\.jsonl$`)

const isSnapshot = (path: string): boolean => SNAPSHOT.test(path) && !path.includes('node_modules/')

/** The snapshots under the current folder, committed or not. */
export function snapshotsInWorkingTree(): Snapshots {
  const paths = String(git(['ls-files', '-z', '--cached', '--others', '--exclude-standard'])).split('\0')
  return new Map(
    paths.filter(isSnapshot).flatMap((path) => {
      const text = readIfExists(path)
      return text === undefined ? [] : [[path, text]]
    }),
  )
}

/** The snapshots under the current folder as a commit has them. */
export function snapshotsAt(ref: string): Snapshots {
  const blobs = String(git(['ls-tree', '-r', '-z', commitOf(ref)]))
    .split('\0')
    .flatMap((line) => {
      const [, id, path = ''] = /^\d+ blob (\w+)\t(.*)$/s.exec(line) ?? []
      return isSnapshot(path) ? { id, path } : []
    })
  // For each id, git writes "<size>\n<content>\n".
  const batch = git(['cat-file', '--batch=%(objectsize)'], {
    input: blobs.map(({ id }) => `${id}\n`).join(''),
  })
  let offset = 0
  return new Map(
    blobs.map(({ path }) => {
      const start = batch.indexOf('\n', offset) + 1
      const end = start + Number(batch.toString('utf8', offset, start))
      offset = end + 1
      return [path, batch.toString('utf8', start, end)]
    }),
  )
}
