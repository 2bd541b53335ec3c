import type { TestModule, TestProject, Vitest } from 'vitest/node'
import { type Budget, Ledger } from '../../gateway/limits.ts'
import { nameSeparator } from '../internals.ts'
import type { WorkerSettings } from '../protocol.ts'
import type { PluginOptions } from './options.ts'

type RunSettings = Pick<
  WorkerSettings,
  'mode' | 'isRerun' | 'onlyReplays' | 'address' | 'experiment' | 'mutation' | 'newSnapshots'
>

/** The settings for `vitest list`, editors and `tracegate mutate`, which run without our reporter. */
export const REPLAY = { mode: 'replay', isRerun: false, onlyReplays: true, address: '' } as const

/** The evals projects of one Vitest. */
export class EvalProjects {
  readonly projects = new Map<TestProject, PluginOptions>()
  /** The eval files that a config excludes on purpose. */
  readonly excluded: string[] = []
  /** The folders that have an evals project, or are about to get one. */
  readonly claimed = new Set<string>()

  async collect<Item>(find: (project: TestProject) => Promise<Item[]>): Promise<Item[]> {
    return (await Promise.all(Array.from(this.projects.keys(), (project) => find(project)))).flat()
  }

  /** Whether a run of these modules covers every eval file. */
  async hasEveryFile(modules: TestModule[]): Promise<boolean> {
    const files = await this.collect(async (project) => (await project.globTestFiles()).testFiles)
    return modules.length >= files.length
  }

  /** A run's budget. If a monorepo's packages disagree, the strictest limit applies. */
  newLedger(overrides?: Budget): Ledger {
    const all = [...this.projects.values()]
    const least = (of: (options: PluginOptions) => number | undefined): number | undefined =>
      all.flatMap((options) => of(options) ?? []).sort((a, b) => a - b)[0]
    const [usd, tokens, calls] = (['usd', 'tokens', 'calls'] as const).map((cap) =>
      least(({ budget }) => budget?.[cap]),
    )
    return new Ledger(
      { usd, tokens, calls, ...overrides },
      least(({ concurrency }) => concurrency),
    )
  }

  /** Tells the workers of the next run what to do. */
  send(run: RunSettings): void {
    for (const [project, { model, judge, decidedBy, ignore, threshold, redact, prices, http }] of this
      .projects) {
      const envFiles = project.config.environmentOptions.tracegate as WorkerSettings['envFiles']
      project.provide('tracegate', {
        root: project.vitest.config.root,
        nameSeparator: nameSeparator(project.vitest),
        model,
        judge,
        decidedBy,
        ignore,
        threshold,
        redact,
        prices,
        http,
        ...run,
        envFiles,
        envFolders: [envFiles.envDirectory, project.config.root],
      })
    }
  }
}

// Kept on the config, since in watch mode the same Vitest object restarts with new projects.
// The plugin and the commands each have their own copy of this module.
const KEY = Symbol.for('tracegate.evalProjects')

export function evalProjectsOf({ config }: Vitest): EvalProjects {
  if (!Object.hasOwn(config, KEY)) Object.defineProperty(config, KEY, { value: new EvalProjects() })
  return Reflect.get(config, KEY)
}
