import type { TestProject, Vitest } from 'vitest/node'
import type { WorkerSettings } from '../protocol.ts'
import type { PluginOptions } from './options.ts'

type RunSettings = Pick<
  WorkerSettings,
  'mode' | 'isRerun' | 'onlyReplays' | 'address' | 'experiment' | 'mutation' | 'newSnapshots'
>

/** The evals projects of one Vitest, and the way to their workers. */
export class EvalProjects {
  readonly projects = new Map<TestProject, PluginOptions>()
  /** The eval files that a config excludes on purpose. */
  readonly excluded: string[] = []

  /** Tells the workers of the next run what to do. */
  send(run: RunSettings): void {
    for (const [project, { model, judge, decidedBy, ignore, threshold, redact, prices, http }] of this
      .projects) {
      project.provide('tracegate', {
        root: project.vitest.config.root,
        model,
        judge,
        decidedBy,
        ignore,
        threshold,
        redact,
        prices,
        http,
        ...run,
        envFiles: project.config.environmentOptions.tracegate as WorkerSettings['envFiles'],
      })
    }
  }
}

// Keyed by config, since in watch mode the same Vitest object restarts with new projects.
const byConfig = new WeakMap<Vitest['config'], EvalProjects>()

export function evalProjectsOf({ config }: Vitest): EvalProjects {
  const evals = byConfig.get(config) ?? new EvalProjects()
  byConfig.set(config, evals)
  return evals
}
