import { spawnSync } from 'node:child_process'
import type { Snapshots } from '../report/diff/compare-snapshots.ts'
import { TRACES_FOLDER } from '../snapshot/names.ts'
import { systemCodeOf, TracegateError } from '../util/errors.ts'
import { readIfExists } from '../util/files.ts'

const SNAPSHOT = new RegExp(`(?:^|/)${TRACES_FOLDER}/.+\\.jsonl$`)

const isSnapshot = (path: string): boolean => SNAPSHOT.test(path) && !path.includes('node_modules/')

function git(args: string[], input?: string, explanation?: string): Buffer {
  const { status, stdout, stderr, error } = spawnSync('git', args, { input, maxBuffer: Infinity })
  if (status === 0) return stdout
  throw new TracegateError(
    'input',
    systemCodeOf(error) === 'ENOENT'
      ? 'tracegate diff needs git, and there is none on PATH. Install it.'
      : (explanation ?? `tracegate diff must run in a git repository. Git says: ${String(stderr).trim()}`),
  )
}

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
  const unknown = `Git knows no commit "${ref}". Check the name, and that there is a first commit. In CI, fetch it first (fetch-depth: 0).`
  const commit = git(['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`], undefined, unknown)
  const blobs = String(git(['ls-tree', '-r', '-z', String(commit).trim()]))
    .split('\0')
    .flatMap((line) => {
      const [, id, path = ''] = /^\d+ blob (\w+)\t(.*)$/s.exec(line) ?? []
      return isSnapshot(path) ? { id, path } : []
    })
  // For each id, git writes "<size>\n<content>\n".
  const batch = git(['cat-file', '--batch=%(objectsize)'], blobs.map(({ id }) => `${id}\n`).join(''))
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
