import type { TestModule, Vitest } from 'vitest/node'
import type { RunRecord } from '../../report/run/record.ts'
import { displayPath } from '../../util/files.ts'
import { evalProjectsOf } from './eval-projects.ts'
import { namesOf } from './obsolete.ts'

export async function hasEveryFile(vitest: Vitest, modules: TestModule[]): Promise<boolean> {
  const projects = [...evalProjectsOf(vitest).projects.keys()]
  const found = await Promise.all(projects.map((project) => project.globTestFiles()))
  return modules.length >= found.flatMap(({ testFiles }) => testFiles).length
}

/** What a run with no filter on test names still left out. */
export async function coverageOf(vitest: Vitest, modules: TestModule[]): Promise<RunRecord['coverage']> {
  const left = modules.flatMap((module) => {
    const file = displayPath(module.moduleId, vitest.config.root)
    if (module.errors().length) return { file, name: '' }
    return [...module.children.allTests()]
      .filter((test) => test.result().state !== 'passed' && !test.meta().tracegate?.trials.length)
      .map((test) => ({ file, name: namesOf(test).slice(0, -1).join(' > ') }))
  })
  return { hasEveryFile: await hasEveryFile(vitest, modules), left }
}
