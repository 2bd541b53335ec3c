import { join } from 'node:path'
import { digest } from '../../util/digest.ts'
import { readIfExists, writeAtomically } from '../../util/files.ts'
import { isObject, tryParseJson } from '../../util/json.ts'
import type { RunRecord } from './record.ts'

/** Where a project's disposable files go. The digest keeps apart projects that share one node_modules. */
export function cacheFolder(root: string): string {
  return join(root, 'node_modules', '.cache', 'tracegate', digest(root.replaceAll('\\', '/'), 8))
}

const lastRunFile = (root: string): string => join(cacheFolder(root), 'last-run.json')

export function saveLastRun(root: string, run: RunRecord): void {
  writeAtomically(lastRunFile(root), JSON.stringify(run))
}

export function loadLastRun(root: string): RunRecord | undefined {
  const run = tryParseJson(readIfExists(lastRunFile(root)) ?? '')
  return isObject(run) && Array.isArray(run.tasks) ? (run as unknown as RunRecord) : undefined
}
