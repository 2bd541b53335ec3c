import { join } from 'node:path'
import type { RunnerTask } from 'vitest'
import { optionsOfTask } from '../../run/options.ts'
import { runTask } from '../../run/run-task.ts'
import { eventsIn, type Identity } from '../../snapshot/file.ts'
import { longStem, snapshotName } from '../../snapshot/names.ts'
import { eventsNamed } from '../../trace/events.ts'
import type { CheckedEval, ResolvedTask } from './eval-options.ts'
import { fileIndex, ownStem } from './own-stem.ts'
import type { TestScope } from './test-scope.ts'

/** One task's tests: one for each variant. */
export interface VariantsOfTask {
  /** The stem that the task has in an eval without variants, and the names that it is made of. */
  stem: string
  names: string[]
  variants: { options: CheckedEval; task: ResolvedTask; stem: string }[]
  /** The variant that inherits the snapshots that name no variant. Decided before any variant records. */
  heir?: Promise<{ options: CheckedEval; stem: string } | undefined>
}

/**
 * Each variant's snapshots are named after it, so variants can be added or reordered. One variant inherits the
 * snapshots from before the eval had variants. Returns the stem that this test inherits, if any.
 */
export async function inheritedStem(
  group: VariantsOfTask,
  options: CheckedEval,
  test: RunnerTask,
  scope: TestScope,
): Promise<string | undefined> {
  if (!options.variant) return stemOfFormerVariant(group, test, scope)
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
  // A same-named eval without variants owns the plain stem.
  if (tests.has(short)) return undefined
  const long = longStem(short, names)
  const sharesDigest = ownStem(test, scope.redactor) !== test.meta.snapshotStem
  const stem =
    snapshots.has(long) || (sharesDigest && storedIdentity(folder, short).task !== test.name) ? long : short

  const candidates = variants.filter(
    (own) => !snapshots.has(own.stem) && !snapshots.has(longStem(own.stem, names)),
  )
  if (!candidates.length) return undefined
  const unchanged = candidates.filter(({ options }) => options.variant?.overridesNothing)
  const heir = (found: (typeof variants)[number] | undefined): Awaited<VariantsOfTask['heir']> =>
    found && { options: found.options, stem }
  // A variant with no overrides records under the plain stem, so that `variants` can be removed later.
  if (!snapshots.has(stem)) return heir(unchanged[0])
  const { variant } = storedIdentity(folder, stem)
  if (variant !== undefined) return heir(candidates.find(({ options }) => options.variant?.shown === variant))

  const ranked = [...new Set([...unchanged, ...candidates])]
  if (ranked.length > 1) {
    const file = firstFile(folder, stem)
    for (const candidate of ranked) if (await replays(candidate, file, scope)) return heir(candidate)
  }
  return heir(ranked[0])
}

/** For an eval that no longer has variants: the stem of the former variant whose recordings it keeps. */
async function stemOfFormerVariant(
  { stem, variants: [own] }: VariantsOfTask,
  test: RunnerTask,
  scope: TestScope,
): Promise<string | undefined> {
  const { folder, snapshots, byDigest, tests } = fileIndex(test, scope.redactor)
  const former = (byDigest.get(stem.slice(-8)) ?? []).filter((other) => {
    if (other === stem || tests.has(other)) return false
    const { task, variant } = storedIdentity(folder, other)
    return task === test.name && variant !== undefined
  })
  if (!own || !former.length) return undefined
  const plain = ownStem(test, scope.redactor)
  const stems = snapshots.has(plain) ? [plain, ...former] : former
  if (stems.length === 1) return stems[0]
  for (const other of stems) if (await replays(own, firstFile(folder, other), scope)) return other
  return undefined
}

const firstFile = (folder: string, stem: string): string => join(folder, snapshotName(stem, 1, 1))

/** Empty if the snapshot is missing or damaged. The test that owns a damaged one reports it. */
const storedIdentity = (folder: string, stem: string): Identity =>
  eventsNamed(eventsIn(firstFile(folder, stem)) ?? [], 'trace.start')[0]?.data ?? {}

/** Whether a variant can replay `file`. Comparing options is not enough: an agent may read the variant's name. */
function replays(
  { options, task }: VariantsOfTask['variants'][number],
  file: string,
  { environment }: TestScope,
): Promise<boolean> {
  const { scorers, patterns, decidedBy, onEvent, ...run } = optionsOfTask(options, task)
  const label = { shownFile: file, name: task.name, command: '', identity: {} }
  return runTask({ ...run, judge: false }, environment, {
    ...label,
    file,
    mode: 'replay',
    writes: 'nothing',
  }).then(
    () => true,
    () => false,
  )
}
