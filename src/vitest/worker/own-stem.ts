import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { RunnerTask } from 'vitest'
import type { Identity } from '../../snapshot/file.ts'
import { longStem, snapshotFolder, snapshotStem, stemOf } from '../../snapshot/names.ts'
import { eventsNamed } from '../../trace/events.ts'
import { parseTrace } from '../../trace/jsonl.ts'
import { withoutNumbering } from '../../trace/placeholders.ts'
import type { Redactor } from '../../trace/redact.ts'
import { TracegateError } from '../../util/errors.ts'
import { displayPath, namesIn } from '../../util/files.ts'
import { groupBy } from '../../util/group-by.ts'
import { storedStem } from './stored-stem.ts'

interface FileIndex {
  folder: string
  /** The file's tests by their short stem, skipped ones included, so that a filter changes no name. */
  tests: Map<string, RunnerTask[]>
  /** One snapshot for each stem, as the folder was before this file recorded anything. */
  snapshots: Map<string | undefined, string>
  /** Those stems by the digest that ends them, which a task's variants share. */
  byDigest: Map<string, string[]>
}

const indexes = new WeakMap<object, FileIndex>()

export function namesOf(task: RunnerTask): string[] {
  return task.suite ? [...namesOf(task.suite), task.name] : [task.name]
}

export function identityOf(test: RunnerTask): Identity {
  const variant = test.meta.tracegateVariant
  const suites = namesOf(test).slice(0, variant === undefined ? -1 : -2)
  return { eval: suites.join(' > ') || undefined, task: test.name, variant }
}

export function fileIndex({ file }: RunnerTask, redactor: Redactor): FileIndex {
  const index = indexes.get(file) ?? indexOf(file, redactor)
  indexes.set(file, index)
  return index
}

/**
 * The stem of a test's snapshots. If two tests collide, the one already recorded keeps the short stem. The other gets
 * the long stem, and keeps it after the collision is gone.
 */
export function ownStem(test: RunnerTask, redactor: Redactor): string {
  const index = fileIndex(test, redactor)
  const { short, long } = stemsOf(test, redactor)
  const others = (index.tests.get(short) ?? []).filter((other) => other !== test)
  const hasSameNames = (other: RunnerTask): boolean => stemsOf(other, redactor).long === long
  // A plain test may share a task's name, since it may never call `captureTrace`.
  if (others.some((other) => hasSameNames(other) && other.meta.snapshotStem === test.meta.snapshotStem)) {
    throw new TracegateError(
      'config',
      `Two tests in this file are named "${namesOf(test).join(' > ')}", and would share a snapshot. Rename one.`,
    )
  }
  if (index.snapshots.has(long)) return long
  const rivals = others.filter((other) => !hasSameNames(other))
  if (!rivals.length) return short

  const snapshot = index.snapshots.get(short)
  if (!snapshot) return long
  const keyOf = (identity: Identity): string =>
    withoutNumbering(redactor.text(`${identity.eval} > ${identity.task}`))
  const recorded = keyOf(identityIn(join(index.folder, snapshot)))
  const isRecorded = (candidate: RunnerTask): boolean => keyOf(identityOf(candidate)) === recorded
  return isRecorded(test) && !rivals.some(isRecorded) ? short : long
}

function stemsOf(test: RunnerTask, redactor: Redactor): { short: string; long: string } {
  const names = namesOf(test)
  const short =
    test.meta.snapshotStem ??
    storedStem(
      test.file,
      snapshotStem(names, (name) => redactor.text(name)),
      { names, redactor, stemWith: (redact) => snapshotStem(names, redact) },
    )
  return { short, long: test.meta.longSnapshotStem ?? longStem(short, names) }
}

function indexOf(file: RunnerTask['file'], redactor: Redactor): FileIndex {
  const tests = groupBy(testsIn(file), (test) => stemsOf(test, redactor).short)
  const folder = snapshotFolder(file.filepath)
  const snapshots = new Map(namesIn(folder).map((name) => [stemOf(name), name]))
  const stems = [...snapshots.keys()].flatMap((stem) => stem ?? [])
  return { folder, tests, snapshots, byDigest: groupBy(stems, (stem) => stem.slice(-8)) }
}

function testsIn(task: RunnerTask): RunnerTask[] {
  return task.type === 'suite' ? task.tasks.flatMap(testsIn) : [task]
}

function identityIn(file: string): Identity {
  return eventsNamed(parseTrace(readFileSync(file, 'utf8'), displayPath(file)), 'trace.start')[0]?.data ?? {}
}
