import type { TestCase, TestModule, TestSpecification, Vitest } from 'vitest/node'
import type { PromptFiles } from '../../../optimize/prompt-file.ts'
import type { Prompts } from '../../../optimize/types.ts'
import { messageOf, TracegateError } from '../../../util/errors.ts'
import { displayPath } from '../../../util/files.ts'
import { mapValues } from '../../../util/json.ts'
import type { Experiment } from '../../protocol.ts'
import { evalFiles, runExperiment } from '../experiment.ts'
import { testsIn } from '../tests.ts'
import { checkNoOnly, hasRun } from './unreached.ts'

/** A second, silent Vitest on the same config, in which the optimizer runs the user's tests. */
export interface InnerVitest {
  vitest: Vitest
  /** The coordinator of the user's own run, so that there is one budget. */
  address: string
  /** The snapshot paths of the tests that it has recorded, even if the recordings are in the work folder. */
  recorded: Set<string>
}

/** The settings for a run with `texts` in place of the prompts. */
export function experimentWith(files: PromptFiles, texts: Prompts): Pick<Experiment, 'files' | 'prompts'> {
  return {
    files: Object.fromEntries(
      files.changesFor(texts).map(({ file, content }) => [file, content.toString('base64')]),
    ),
    prompts: mapValues(files.texts, (original, name) => ({ original, candidate: texts[name] ?? original })),
  }
}

/** Replays the selected evals, or all of them, to learn which prompts each test uses. */
export async function survey(
  { vitest, address }: InnerVitest,
  experiment: Partial<Experiment> = {},
  selected?: TestSpecification[],
): Promise<{ tests: TestCase[]; modules: TestModule[] }> {
  const specifications = selected ?? (await evalFiles(vitest))
  await runExperiment(vitest, specifications, { ...experiment, mode: 'replay', address })
  return {
    tests: specifications.flatMap((own) => testsRunIn(own, Boolean(experiment.files))),
    modules: specifications.flatMap(({ testModule }) => testModule ?? []),
  }
}

/** The evals that have just run in a file. Throws if it did not load, or has an `.only`. */
export function testsRunIn(
  { testModule, moduleId, project }: TestSpecification,
  isChanged = false,
): TestCase[] {
  const { root } = project.vitest.config
  const [error] = testModule?.errors() ?? []
  if (testModule) checkNoOnly(testModule, root)
  if (testModule && !error) return testsIn(testModule).filter(hasRun)
  const file = displayPath(moduleId, root)
  const problem = isChanged
    ? `${file} fails to load once its prompt is changed`
    : `--optimize cannot tell which prompts ${file} uses, because the file fails to load`
  throw new TracegateError('config', `${problem}: ${messageOf(error)}`)
}
