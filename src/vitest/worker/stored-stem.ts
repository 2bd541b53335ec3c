import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { snapshotFolder, snapshotName } from '../../run/paths.ts'

/** Format 1 hid less of a test's name. A snapshot that was named then keeps its name. */
export function storedStem(evalFile: string, stem: string, inFormat1: string): string {
  const isKept =
    stem !== inFormat1 && existsSync(join(snapshotFolder(evalFile), snapshotName(inFormat1, 1, 1)))
  return isKept ? inFormat1 : stem
}
