import { join, resolve } from 'node:path'
import colors from 'picocolors'
import type { TestCase } from 'vitest/node'
import { clearArtifacts, ignoreInGit } from '../../../optimize/artifacts.ts'
import { DEFAULT_ARTIFACTS_DIR } from '../../../optimize/options.ts'
import { isTracegateError, TracegateError } from '../../../util/errors.ts'
import { printable } from '../../../util/text.ts'
import { say } from '../output.ts'
import { Lab } from './lab.ts'
import { optimizeFile, type SessionOptions, type Target } from './optimize-file.ts'
import type { TestTask } from './test-evaluator.ts'

const MOVE_TO_FILE = `Move the prompt to a file, and load it with prompt: prompt('./my-prompt.md').`

/** `--optimize`: one prompt file after another. A refusal or an outage is printed, and fails the run. */
export async function optimizeEvals(session: SessionOptions): Promise<void> {
  let lab: Lab | undefined
  try {
    lab = await Lab.open(session.vitest, session.coordinator.address)
    for (const target of await findTargets(lab, session)) {
      const { stopReason, confirmation } = await optimizeFile(target, lab, session)
      if (stopReason === 'budget' && !confirmation) break
    }
  } catch (error) {
    if (!isTracegateError(error)) throw error
    session.vitest.logger.error(colors.red(`\n${printable(error.message)}`))
    process.exitCode = 1
  } finally {
    await lab?.close()
  }
}

async function findTargets(lab: Lab, { vitest, selected, request }: SessionOptions): Promise<Target[]> {
  const tests = await lab.survey()
  const ids = await lab.select(selected, vitest, tests)
  const promptsOf = (test: TestCase): string[] => Object.keys(test.meta().tracegateSubject?.prompts ?? {})
  const chosen = tests.filter(({ id }) => ids.has(id))
  const files = [...new Set(chosen.flatMap(promptsOf))].sort()
  const inline = chosen.filter((test) => !promptsOf(test).length)
  if (!chosen.length)
    throw new TracegateError('config', '--optimize found no eval to run. Check the filters.')
  if (!files.length)
    throw new TracegateError(
      'config',
      `--optimize rewrites prompt files, and "${inline[0]?.fullName}" has an inline prompt or none. ${MOVE_TO_FILE}`,
    )
  const failing = inline.find((test) => !test.ok())
  if (failing)
    say(vitest, printable(`"${failing.fullName}" has an inline prompt, so it is left out. ${MOVE_TO_FILE}`))

  const { artifactsDir = DEFAULT_ARTIFACTS_DIR, saveArtifacts: saves = true } = request.settings
  const artifacts = resolve(vitest.config.root, artifactsDir)
  if (saves && !request.dryRun) {
    ignoreInGit(artifacts)
    clearArtifacts(artifacts)
  }
  const toTask = (test: TestCase): TestTask => ({
    input: '',
    ...test.meta().tracegateSubject,
    name: test.fullName,
    test,
  })
  return files.map((file, index) => {
    const users = tests.filter((test) => promptsOf(test).includes(file))
    return {
      file,
      tasks: users.filter(({ id }) => ids.has(id)).map(toTask),
      protectedTasks: users.filter(({ id }) => !ids.has(id)).map(toTask),
      artifacts: files.length > 1 ? join(artifacts, `prompt_${index + 1}`) : artifacts,
    }
  })
}
