import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { snapshotFolder, snapshotName } from '../../run/paths.ts'

/**
 * `inFormat1` if a snapshot has that stem, or else `stem`.
 * Format 1 redacted less of a test's name, and its files keep their names.
 */
export function storedStem(evalFile: string, stem: string, inFormat1: string): string {
  const isKept =
    stem !== inFormat1 && existsSync(join(snapshotFolder(evalFile), snapshotName(inFormat1, 1, 1)))
  return isKept ? inFormat1 : stem
}
