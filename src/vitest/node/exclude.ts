import { relative, resolve, sep } from 'node:path'
import type { TestProject } from 'vitest/node'
import { TracegateError } from '../../util/errors.ts'
import { displayPath } from '../../util/files.ts'
import { excludedByFlag, flagsOf } from '../internals.ts'

const NEVER_EVALS = ['**/node_modules/**', '**/.git/**']

const MENTIONS_EVALS = /(?<![a-z])evals?(?![a-z])/
/** A part of a path such as `evals` or `*.eval.ts`. */
const ANY_EVAL = /^(?:\*+\.?)?evals?\**(?:\.[^.]*)?$/
/** A part of a path such as `**` or `*.ts`. */
const ANYTHING = /^(?:\.?|\*+(?:\.[^.]*)?)$/

const isGeneral = (part: string): boolean => ANY_EVAL.test(part) || ANYTHING.test(part)

/** The project's eval files, except those that match `exclude`. */
export async function findEvalFiles({ config }: TestProject, exclude: string[] = []): Promise<string[]> {
  const { default: glob } = await import('fast-glob')
  const ignore = [...NEVER_EVALS, ...exclude]
  return glob(config.include, { cwd: config.root, ignore, absolute: true, dot: true, suppressErrors: true })
}

/** Vitest does not pass `--exclude` on to projects, and the plugin turns a config into projects. */
export function obeyExcludeFlag({ config, vitest }: TestProject): void {
  config.exclude = [...new Set([...config.exclude, ...excludedByFlag(vitest)])]
}

/** The eval files that `--exclude` matches. */
export async function findExcludedByFlag(project: TestProject): Promise<string[]> {
  const kept = new Set(await findEvalFiles(project, excludedByFlag(project.vitest)))
  return (await findEvalFiles(project)).filter((file) => !kept.has(file))
}

/** A pattern, relative to `folder`, for each path inside that folder. */
export async function patternsWithin(folder: string, paths: string[]): Promise<string[]> {
  const inside = paths.filter((path) => resolve(path).startsWith(resolve(folder) + sep))
  if (!inside.length) return []
  const { default: glob } = await import('fast-glob')
  return inside.map((path) => glob.convertPathToPattern(relative(folder, path)))
}

/** An eval file belongs to the innermost evals project. */
export async function excludeNested(projects: TestProject[]): Promise<void> {
  const roots = projects.map(({ config }) => config.root)
  for (const { config } of projects) {
    const nested = (await patternsWithin(config.root, roots)).map((folder) => `${folder}/**`)
    config.exclude = [...new Set([...config.exclude, ...nested])]
  }
}

/**
 * Evals inherit `exclude`, except the patterns that only keep them out of the unit tests.
 * Returns the eval files that the config excludes on purpose.
 */
export async function settleExclude(project: TestProject): Promise<string[]> {
  const { config } = project
  const inherited = (await Promise.all(config.exclude.map(expandBraces)))
    .flat()
    .filter((pattern) => !NEVER_EVALS.includes(pattern) && !namesAllEvals(pattern))
  const broad = inherited.filter((pattern) => endsAtEvals(pattern) || coversInclude(pattern, config.include))
  const others = inherited.filter((pattern) => !MENTIONS_EVALS.test(pattern) && !broad.includes(pattern))
  const leavesNone = async (patterns: string[]): Promise<boolean> =>
    !(await findEvalFiles(project, [...others, ...patterns])).length

  // If `src/evals/**` matches every eval, it is only meant for the unit tests. Otherwise it excludes some evals.
  const ignored: string[] = []
  for (const pattern of broad) if (await leavesNone([pattern])) ignored.push(pattern)
  if (broad.length > 1 && !ignored.length && (await leavesNone(broad))) ignored.push(...broad)
  const exclude = inherited.filter((pattern) => !ignored.includes(pattern))
  config.exclude = [...NEVER_EVALS, ...exclude, ...(await outsideDirFlag(project))]
  obeyExcludeFlag(project)

  if (others.length && (await leavesNone([]))) {
    const [hidden] = await findEvalFiles(project)
    if (hidden)
      throw new TracegateError(
        'config',
        `No eval would run: "test.exclude" matches every eval file, such as ${displayPath(hidden, config.root)}. Narrow the pattern, or say where your evals are with tracegate({ include: 'FOLDER/**/*.eval.ts' }).`,
      )
  }
  if (exclude.length === others.length) return []
  const kept = new Set(await findEvalFiles(project, exclude))
  return (await findEvalFiles(project, others)).filter((file) => !kept.has(file)).sort()
}

/** A pattern for each eval file that is not in the folder of `--dir`. */
async function outsideDirFlag(project: TestProject): Promise<string[]> {
  const dir = flagsOf(project.vitest).dir
  if (!dir) return []
  const outside = (await findEvalFiles(project)).filter(
    (file) => !resolve(file).startsWith(resolve(dir) + sep),
  )
  return patternsWithin(project.config.root, outside)
}

/** Splits a pattern such as `{dist,evals}/**`, of which only a part concerns evals. */
async function expandBraces(pattern: string): Promise<string[]> {
  if (!pattern.includes('{') || !MENTIONS_EVALS.test(pattern)) return [pattern]
  const { default: glob } = await import('fast-glob')
  return glob.generateTasks(pattern).flatMap(({ positive }) => positive)
}

/** True for `evals/**`, or a pattern for every `*.eval.ts`. False for `evals/*.eval.ts`, which misses subfolders. */
const namesAllEvals = (pattern: string): boolean =>
  endsAtEvals(pattern) &&
  pattern.includes('**') &&
  pattern
    .split('/')
    .every((part, index, { length }) => isGeneral(part) && (part !== '*' || index === length - 1))

/** True for `src/evals/**` and `src/*.eval.ts`. False for `evals/costly/**` and `costly.eval.ts`. */
function endsAtEvals(pattern: string): boolean {
  const parts = pattern.split('/')
  const first = parts.findIndex((part) => ANY_EVAL.test(part))
  return first >= 0 && parts.slice(first).every(isGeneral)
}

function coversInclude(pattern: string, include: string[]): boolean {
  const bare = (glob: string): string => glob.replace(/^(?:\.|\*\*)\//, '').replace(/\/\*\*(?:\/\*)?$/, '')
  return include.some((glob) => `/${glob}/`.includes(`/${bare(pattern)}/`))
}
