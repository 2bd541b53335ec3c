import { type SpawnSyncOptions, spawnSync } from 'node:child_process'
import { systemCodeOf, TracegateError } from './errors.ts'

/** Runs git and returns its output. `explanation` is the error message if git fails. */
export function git(args: string[], options: SpawnSyncOptions = {}, explanation?: string): Buffer {
  const { status, stdout, stderr, error } = spawnSync('git', args, { ...options, maxBuffer: Infinity })
  if (status === 0) return stdout as Buffer
  throw new TracegateError(
    'input',
    systemCodeOf(error) === 'ENOENT'
      ? 'This command needs git, which is not on PATH. Install it.'
      : (explanation ?? `This command must run in a git repository. Git says: ${String(stderr).trim()}`),
  )
}

export function commitOf(ref: string): string {
  git(['rev-parse', '--git-dir'])
  const unknown = `Git knows no commit "${ref}". Check the name, and that there is a first commit. In CI, fetch it first (fetch-depth: 0).`
  return String(git(['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`], {}, unknown)).trim()
}
