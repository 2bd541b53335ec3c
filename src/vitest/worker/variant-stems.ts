import { join } from 'node:path'
import type { RunnerTask } from 'vitest'
import { optionsOfTask } from '../../run/options.ts'
import { longStem, snapshotName } from '../../run/paths.ts'
import { runTask } from '../../run/run-task.ts'
import type { CheckedEval, ResolvedTask } from './eval-options.ts'
import { fileIndex, identityIn, ownStem } from './own-stem.ts'
import type { TestScope } from './test-scope.ts'

/** One task's tests: one for each variant. */
export interface VariantsOfTask {
  /** The stem that the task has in an eval without variants, and the names that it is made of. */
  stem: string
  names: string[]
  variants: { options: CheckedEval; task: ResolvedTask; stem: string }[]
  /** Settled before any of them records. */
  heir?: Promise<{ options: CheckedEval; stem: string } | undefined>
}

/**
 * A variant's snapshots bear its name, so that no other variant, and no order, affects them. But one variant
 * inherits those that bear none, which the eval had before it had variants. Returns their stem for that one.
 */
export async function inheritedStem(
  group: VariantsOfTask,
  options: CheckedEval,
  test: RunnerTask,
  scope: TestScope,
): Promise<string | undefined> {
  group.heir ??= findHeir(group, test, scope)
  const heir = await group.heir
  return heir?.options === options ? heir.stem : undefined
}

async function findHeir(
  { stem: short, names, variants }: VariantsOfTask,
  test: RunnerTask,
  scope: TestScope,
): NonNullable<VariantsOfTask['heir']> {
  const { folder, snapshots, tests } = fileIndex(test, scope.redactor)
  // An eval of the same name has it.
  if (tests.has(short)) return undefined
  const identityOf = (stem: string): ReturnType<typeof identityIn> => {
    try {
      return identityIn(join(folder, snapshotName(stem, 1, 1)))
    } catch {
      // There is none, or the heir's test will say what is wrong with it.
      return {}
    }
  }
  const long = longStem(short, names)
  const sharesDigest = ownStem(test, scope.redactor) !== test.meta.snapshotStem
  const stem = snapshots.has(long) || (sharesDigest && identityOf(short).task !== test.name) ? long : short

  const candidates = variants.filter(
    (own) => !snapshots.has(own.stem) && !snapshots.has(longStem(own.stem, names)),
  )
  if (!candidates.length) return undefined
  const unchanged = candidates.filter(({ options }) => options.variant?.overridesNothing)
  const heir = (found: (typeof variants)[number] | undefined): Awaited<VariantsOfTask['heir']> =>
    found && { options: found.options, stem }
  // It keeps the plain name, so that the eval can do without variants again.
  if (!snapshots.has(stem)) return heir(unchanged[0])
  const { variant } = identityOf(stem)
  if (variant !== undefined) return heir(candidates.find(({ options }) => options.variant?.shown === variant))

  const ranked = [...new Set([...unchanged, ...candidates])]
  if (ranked.length > 1) {
    const file = join(folder, snapshotName(stem, 1, 1))
    for (const candidate of ranked) if (await replays(candidate, file, scope)) return heir(candidate)
  }
  return heir(ranked[0])
}

/** Only a replay can tell which variant makes the recorded requests: an agent may choose them by its name. */
function replays(
  { options, task }: VariantsOfTask['variants'][number],
  file: string,
  { context }: TestScope,
): Promise<boolean> {
  const { judge, scorers, patterns, decidedBy, onEvent, ...run } = optionsOfTask(options, task)
  const label = { shownFile: file, name: task.name, command: '', identity: {} }
  return runTask(run, context, { ...label, file, mode: 'replay', writes: 'nothing' }).then(
    () => true,
    () => false,
  )
}
