import { basename, dirname, join } from 'node:path'
import { digest } from '../util/digest.ts'

export const TRACES_FOLDER = '__traces__'

const SLUG_LENGTH = 32
const STEM = /^(.*-[0-9a-f]{8})(?:\.\d+)?(?:\.trial-\d+)?\.jsonl$/

/** The folder that holds one eval file's snapshots. */
export function snapshotFolder(evalFile: string): string {
  return join(dirname(evalFile), TRACES_FOLDER, basename(evalFile, '.ts'))
}

/** The eval files that a snapshot folder may belong to. */
export function evalFilesOf(folder: string): string[] {
  const file = join(dirname(dirname(folder)), basename(folder))
  return [`${file}.ts`, file]
}

/**
 * A test's stem: the start of its snapshots' file names, such as `refunds--over-the-limit-39ed5f00`. It is short
 * lower-case ASCII to suit every file system. The digest of the full names keeps it unique.
 */
export function snapshotStem(names: string[], redact: (name: string) => string): string {
  const slugs = names.slice(-2).map((name) => slug(redact(name)))
  return `${slugs.filter(Boolean).join('--') || 'trace'}-${digest(JSON.stringify(names), 8)}`
}

/**
 * A longer stem, for a test whose stem collides with another's. It still ends with the short digest, which tells a
 * skipped test's snapshots from obsolete ones.
 */
export function longStem(stem: string, names: string[]): string {
  return `${stem.slice(0, -8)}${digest(JSON.stringify(names), 24).slice(8)}-${stem.slice(-8)}`
}

/** The stem of a task under one variant of its eval. Like `longStem`, it still ends with the task's digest. */
export function variantStem(stem: string, name: string, redacted: string): string {
  const parts = [stem.slice(0, -9), slug(redacted)].filter(Boolean)
  return `${parts.join('--')}-${digest(name, 8)}-${stem.slice(-8)}`
}

function slug(name: string): string {
  const words =
    name
      .slice(0, SLUG_LENGTH * 4)
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? []
  return words.join('-').slice(0, SLUG_LENGTH).replace(/-$/, '')
}

/** `capture` counts the `captureTrace` calls of a test. The first trial's name does not depend on how many follow. */
export function snapshotName(stem: string, capture: number, trial: number): string {
  return `${stem}${capture > 1 ? `.${capture}` : ''}${trial > 1 ? `.trial-${trial}` : ''}.jsonl`
}

export function stemOf(name: string): string | undefined {
  return STEM.exec(name)?.[1]
}

/** A snapshot's path in a flat staging folder, used instead of the project's `__traces__` folders. */
export function stagedFile(folder: string, snapshot: string): string {
  return join(folder, `${digest(snapshot, 8)}-${basename(snapshot)}`)
}
