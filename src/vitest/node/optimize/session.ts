import colors from 'picocolors'
import type { TestCase, Vitest } from 'vitest/node'
import { isTracegateError, TracegateError } from '../../../util/errors.ts'
import { printable } from '../../../util/text.ts'
import { evalProjectsOf } from '../eval-projects.ts'
import { findExcludedByFlag } from '../exclude.ts'
import { say } from '../output.ts'
import { projectRedactor } from '../redact-suite-errors.ts'
import { sameSelection, secondVitest } from '../second-vitest.ts'
import { type InnerVitest, survey } from './inner-vitest.ts'
import { optimizeGroup, type SessionOptions } from './optimize-group.ts'
import { outputsOf } from './outputs.ts'
import { findUsers, groupPrompts, promptsOf } from './targets.ts'
import type { TestTask } from './test-evaluator.ts'
import { checkUnreached } from './unreached.ts'

const NAME_THE_PROMPT = `Move the prompt to a file, and load it with prompt: prompt('./my-prompt.md'). Or name it where it is: prompt('./agent.ts', { key: 'SYSTEM_PROMPT' }).`

/**
 * Optimizes each group of prompts in turn. An error, such as an outage, is printed and fails the run.
 * Returns the snapshots that may be new.
 */
export async function optimizeEvals(session: SessionOptions): Promise<string[]> {
  const recorded = new Set<string>()
  let vitest: Vitest | undefined
  try {
    vitest = await secondVitest(session.vitest, { allowOnly: false, project: undefined })
    if (!vitest) throw new TracegateError('config', '--optimize needs tracegate() to be in a config file.')
    await optimizeGroups({ vitest, address: session.coordinator.address, recorded }, session)
  } catch (error) {
    if (!isTracegateError(error)) throw error
    session.vitest.logger.error(colors.red(`\n${printable(error.message)}`))
    process.exitCode = 1
  } finally {
    await vitest?.close()
  }
  return session.request.dryRun ? [] : [...recorded]
}

/** The tests that the user's filters select. A filter on names, tags or lines needs another replay. */
async function selectedOf(
  surveyed: TestCase[],
  inner: InnerVitest,
  { vitest, selected }: SessionOptions,
): Promise<TestCase[]> {
  const isPartial =
    vitest.getGlobalTestNamePattern() ||
    vitest.config.tagsFilter?.length ||
    selected.some(({ testLines }) => testLines?.length)
  if (isPartial) return (await survey(inner, {}, sameSelection(inner.vitest, vitest, selected))).tests
  return surveyed.filter(({ module }) => selected.some(({ moduleId }) => moduleId === module.moduleId))
}

async function optimizeGroups(inner: InnerVitest, session: SessionOptions): Promise<void> {
  const { vitest, request } = session
  const { root } = vitest.config
  let { tests: surveyed, modules } = await survey(inner)
  const ids = new Set((await selectedOf(surveyed, inner, session)).map(({ id }) => id))
  const chosen = surveyed.filter(({ id }) => ids.has(id))
  const groups = groupPrompts(chosen, root)
  if (!chosen.length)
    throw new TracegateError('config', '--optimize found no eval to run. Check the filters.')
  if (!groups.length)
    throw new TracegateError(
      'config',
      `--optimize rewrites what prompt() names, and "${chosen[0]?.fullName}" has an inline prompt or none. ${NAME_THE_PROMPT}`,
    )

  const evals = evalProjectsOf(vitest)
  const excluded = [...evals.excluded, ...(await evals.collect(findExcludedByFlag))]
  checkUnreached(modules, excluded, groups, projectRedactor(root, session.options), root)
  const outputs = await outputsOf(groups, request, root)
  let leftOut = chosen.filter((test) => !promptsOf(test).length && !test.ok())
  for (const [index, group] of groups.entries()) {
    // The previous group may have changed snapshots.
    if (index) surveyed = (await survey(inner)).tests
    const { tests, ...users } = await findUsers(group, surveyed, inner, root)
    leftOut = leftOut.filter((test) => !tests.some(({ id }) => id === test.id))
    const target = {
      ...users,
      group,
      tasks: tests.filter(({ id }) => ids.has(id)).map(toTask),
      protectedTasks: tests.filter(({ id }) => !ids.has(id)).map(toTask),
      ...outputs[index],
    }
    if (!target.tasks.length) continue
    const { stopReason, confirmation } = await optimizeGroup(target, inner, session)
    if (stopReason === 'budget' && !confirmation) return
  }
  if (leftOut[0])
    say(
      vitest,
      printable(`"${leftOut[0].fullName}" has an inline prompt, so it is left out. ${NAME_THE_PROMPT}`),
    )
}

function toTask(test: TestCase): TestTask {
  const { tracegateDescription, tracegateVariant } = test.meta()
  const outer = test.parent.type === 'suite' ? test.parent.parent : test.parent
  const sameTask = tracegateVariant === undefined ? undefined : `${outer.id} ${test.name}`
  return { input: '', ...tracegateDescription, name: test.fullName, sameTask, test }
}
