import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import type { TestProject, Vitest } from 'vitest/node'
import { changedFiles } from '../internals.ts'
import { findEvalFiles } from './exclude.ts'

const SOURCE_FILE = /\.[cm]?[jt]sx?$/

/**
 * `--changed` and `related` follow imports, and a prompt, a dataset or a snapshot is not imported.
 * So when any file other than source has changed, every eval counts as changed. Replay is free.
 */
export async function includeEvalsWhenInputsChange(vitest: Vitest, project: TestProject): Promise<void> {
  const changed = await changedFiles(vitest)
  if (changed?.some((file) => !SOURCE_FILE.test(file))) {
    changed.push(...(await findEvalFiles(project)))
  } else if (changed?.length) {
    changed.push(...(await filesNaming(changed, project.config.root)))
  }
}

/** The files that may name one of `sources` in `prompt()`, which reads a file without importing it. */
async function filesNaming(sources: string[], root: string): Promise<string[]> {
  const { default: glob } = await import('fast-glob')
  const names = sources.map((file) => basename(file))
  const options = { cwd: root, absolute: true, followSymbolicLinks: false, suppressErrors: true }
  const files = await glob('**/*.?(c|m)[jt]s?(x)', { ...options, ignore: ['**/node_modules/**'] })
  return files.filter((file) => {
    const text = readFileSync(file, 'utf8')
    return text.includes('tracegate') && /\bkey\b/.test(text) && names.some((name) => text.includes(name))
  })
}
