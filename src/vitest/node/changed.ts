import type { TestProject, Vitest } from 'vitest/node'

interface VCSProvider {
  findChangedFiles(options: { root: string; changedSince: string | boolean }): Promise<string[]>
}

const SOURCE_FILE = /\.[cm]?[jt]sx?$/

/**
 * `--changed` and `related` follow imports, and a prompt, a dataset or a snapshot is not imported.
 * So when any file other than source has changed, every eval counts as changed. Replay is free.
 */
export async function includeEvalsWhenInputsChange(vitest: Vitest, project: TestProject): Promise<void> {
  const { config, vcs } = vitest as Vitest & { vcs: VCSProvider }
  if (config.changed)
    config.related ??= await vcs.findChangedFiles({ root: config.root, changedSince: config.changed })
  if (config.related?.some((file) => !SOURCE_FILE.test(file))) {
    config.related.push(...(await project.globTestFiles()).testFiles)
  }
}
