import { type CliOptions, createVitest, type TestSpecification, type Vitest } from 'vitest/node'
import { copyProvided, flagsOf, sameExcludeFlag } from '../internals.ts'
import { INNER_MARK } from './inner-mark.ts'

/** What the user's flags must not do a second time. */
const SILENT: CliOptions & { reporter: undefined } = {
  watch: false,
  bail: 0,
  update: 'none',
  reporters: [{}],
  reporter: undefined,
  cache: false,
  coverage: { enabled: false },
  ui: false,
  api: false,
  shard: undefined,
  changed: undefined,
  related: undefined,
  inspect: undefined,
  inspectBrk: undefined,
  testNamePattern: undefined,
  tagsFilter: undefined,
}

/** A Vitest that prints nothing, and whose evals do only what they are told. */
export const silentVitest = (options: CliOptions, flags: CliOptions = {}): Promise<Vitest> =>
  createVitest('test', { ...flags, ...SILENT, ...options }, { logLevel: 'error', plugins: [INNER_MARK] })

/** The global setup of `from` is still in force, so `to` runs none, and gets the values that it provided. */
export function borrowGlobalSetup(from: Vitest, to: Vitest): void {
  for (const { config } of [to, ...to.projects]) config.globalSetup = []
  for (const project of to.projects) copyProvided(from.getProjectByName(project.name), project)
}

/** A second, silent Vitest with the config and flags of the first. Undefined if that has no config file. */
export async function secondVitest(outer: Vitest, options: CliOptions = {}): Promise<Vitest | undefined> {
  const { root, mode, includeTaskLocation } = outer.config
  const config = outer.vite.config.configFile
  if (!config) return undefined
  const same = { ...flagsOf(outer), ...sameExcludeFlag(outer), root, config, mode, includeTaskLocation }
  return silentVitest(options, same)
}

/** Runs tests whose failures must not become the exit code. */
export async function runQuietly(vitest: Vitest, specifications: TestSpecification[]): Promise<void> {
  const { exitCode } = process
  await vitest.runTestSpecifications(specifications).finally(() => {
    process.exitCode = exitCode
  })
}

/** The same files in the second Vitest, with the filters of the user's run. */
export function sameSelection(
  inner: Vitest,
  outer: Vitest,
  selected: readonly TestSpecification[],
): TestSpecification[] {
  return selected.map(({ project, moduleId, testLines, testIds, testNamePattern }) =>
    inner.getProjectByName(project.name).createSpecification(moduleId, {
      testNamePattern: testNamePattern ?? outer.getGlobalTestNamePattern(),
      testTagsFilter: outer.config.tagsFilter,
      testLines,
      testIds,
    }),
  )
}
