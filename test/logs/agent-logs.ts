import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { analyzeOffline } from '../../src/analysis/analyze.ts'
import { REPO } from '../helpers/project.ts'
import { imported } from '../helpers/runs.ts'

const SHARED = join(REPO, '../shared/data')
export const hasShared = existsSync(join(SHARED, 'logs'))

/** The records of a sample. Those in partial/ lack the task, as their tools leave it out. */
export const recordsOf = (name) =>
  readFileSync(join(import.meta.dirname, 'samples', name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))

/** Each trace of a log, in short. `calls` has the names of each step's calls. */
export async function read(content) {
  return (await imported(content)).map((run) => {
    const { findings, unassessed } = analyzeOffline(run)
    return {
      ...run,
      asked: run.userMessages.map(({ text }) => text),
      calls: run.steps.map(({ toolCalls }) => toolCalls.map(({ name }) => name)),
      counts: [run.steps.length, run.toolCalls.length],
      found: findings.map(({ pattern, evidence }) => `${pattern}: ${evidence.at(-1).quote}`),
      gaps: (run.unread ?? []).map(({ of }) => of),
      unassessed,
    }
  })
}

export const readShared = (path) => read(readFileSync(join(SHARED, path)))
