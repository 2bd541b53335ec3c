import {
  type CliOptions,
  createVitest,
  type TestRunResult,
  type TestSpecification,
  type Vitest,
} from 'vitest/node'
import { copyProvided, flagsOf, sameExcludeFlag } from '../internals.ts'

/** An empty Vite plugin that marks a Vitest which tracegate started. */
export const INNER_MARK = { name: 'tracegate:inner' }

/** Overrides the flags that must not take effect a second time. */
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

/** A Vitest with no output and no tracegate reporter. */
const silentVitest = (options: CliOptions, flags: CliOptions = {}): Promise<Vitest> =>
  createVitest('test', { ...flags, ...SILENT, ...options }, { logLevel: 'error', plugins: [INNER_MARK] })

/** Makes `to` skip global setup and use the values that `from` provided, as that setup is still active. */
export function borrowGlobalSetup(from: Vitest, to: Vitest): void {
  for (const { config } of [to, ...to.projects]) config.globalSetup = []
  for (const project of to.projects) copyProvided(from.getProjectByName(project.name), project)
}

/** A second, silent Vitest with the config and flags of the first. Undefined if there is no config file. */
export async function secondVitest(outer: Vitest, options: CliOptions = {}): Promise<Vitest | undefined> {
  const { root, mode, includeTaskLocation } = outer.config
  const config = outer.vite.config.configFile
  if (!config) return undefined
  const same = { ...flagsOf(outer), ...sameExcludeFlag(outer), root, config, mode, includeTaskLocation }
  return silentVitest(options, same)
}

/** Runs tests whose failures must not become the exit code. */
export function runQuietly(vitest: Vitest, specifications: TestSpecification[]): Promise<TestRunResult> {
  const { exitCode } = process
  return vitest.runTestSpecifications(specifications).finally(() => {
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

/** Runs a command's `work` in a new, silent Vitest, and then restores the folder and the environment. */
export async function inVitest<T>(
  { folder = '.', ...options }: CliOptions & { folder?: string },
  work: (vitest: Vitest) => Promise<T>,
): Promise<T> {
  const [cwd, env] = [process.cwd(), { ...process.env }]
  process.chdir(folder)
  // Vitest's own command sets these, and configs read them.
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: env.NODE_ENV ?? 'test' })
  let vitest: Vitest | undefined
  try {
    vitest = await silentVitest(options)
    return await work(vitest)
  } finally {
    await vitest?.close()
    process.chdir(cwd)
    for (const name of Object.keys(process.env)) delete process.env[name]
    Object.assign(process.env, env)
  }
}
