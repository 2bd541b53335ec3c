import { normalize } from 'node:path'
import type { TestModule, Vitest } from 'vitest/node'
import { TRACES_FOLDER } from '../../snapshot/names.ts'
import { addToRerun } from '../internals.ts'

const DATA_FILE = /\.(?:md|txt|csv|tsv|jsonl?|ndjson|ya?ml)$/i

/** Reruns evals when a prompt or dataset that they read is saved. Returns the function to call with finished files. */
export function watchInputs(vitest: Vitest): (modules: TestModule[]) => void {
  const inputs = new Map<string, string[] | undefined>()
  vitest.config.watchTriggerPatterns ??= []
  vitest.config.watchTriggerPatterns.push({
    pattern: /./,
    testsToRun(saved) {
      // A file that failed to load could not say what it reads, so a change to any data file may fix it.
      const mayFix = DATA_FILE.test(saved) && !saved.includes(TRACES_FOLDER)
      const readers = [...inputs].filter(([, files]) => files?.includes(normalize(saved)) ?? mayFix)
      const evalFiles = readers.map(([evalFile]) => evalFile)
      if (!isImported(vitest, saved)) return evalFiles.length ? evalFiles : undefined
      // Returning files would replace Vitest's own choice, the tests that import the file,
      // so add to that instead.
      for (const file of evalFiles) if (file !== saved) addToRerun(vitest, file)
      return undefined
    },
  })
  return (modules) => {
    for (const module of modules) {
      const files = module.errors().length
        ? undefined
        : (module.meta().tracegateInputs ?? inputs.get(module.moduleId) ?? [])
      inputs.set(module.moduleId, files)
      if (files) vitest.vite.watcher.add(files)
    }
  }
}

function isImported({ projects }: Vitest, file: string): boolean {
  return projects
    .flatMap(({ vite }) => Object.values(vite.environments))
    .some(({ moduleGraph }) =>
      [...(moduleGraph.getModulesByFile(file) ?? [])].some(({ importers }) => importers.size),
    )
}
