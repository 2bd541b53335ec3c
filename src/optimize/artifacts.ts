import { existsSync, rmdirSync, rmSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type OutputFile, outputFile } from '../run/output-file.ts'
import { longStem, snapshotName, snapshotStem, stemOf } from '../snapshot/names.ts'
import { formatTrace } from '../trace/jsonl.ts'
import type { Redactor } from '../trace/redact.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath, namesIn, readIfExists } from '../util/files.ts'
import { isObject, toJson, tryParseJson } from '../util/json.ts'
import { type OptimizationSummary, summarize } from './summary.ts'
import type { OptimizeResult } from './types.ts'

const SUMMARY = 'summary.json'
const FINAL_PROMPT = 'final_prompt.txt'
const OF_ITERATION = ['optimization.json', 'analysis.json']
const IGNORE_FILE = '.gitignore'
/** Names only the artifacts, since the user may later put files of their own beside them. */
const IGNORED = [
  IGNORE_FILE,
  SUMMARY,
  FINAL_PROMPT,
  ...[...OF_ITERATION, 'traces/'].map((name) => `iteration_*/${name}`),
]
  .map((pattern) => `/${pattern}\n`)
  .join('')

const foldersIn = (folder: string, kind: 'prompt' | 'iteration'): string[] =>
  namesIn(folder)
    .filter((name) => new RegExp(`^${kind}_\\d+$`).test(name))
    .map((name) => join(folder, name))

/** Undefined unless the folder has a summary that tracegate wrote. */
function summaryIn(folder: string): OptimizationSummary | undefined {
  const file = join(folder, SUMMARY)
  if (!existsSync(file) || !statSync(file).isFile()) return undefined
  const summary = tryParseJson(readIfExists(file) ?? '')
  return isObject(summary) &&
    summary.version === 1 &&
    Array.isArray(summary.history) &&
    Array.isArray(summary.patterns)
    ? { finishedAt: statSync(file).mtime.toISOString(), ...(summary as unknown as OptimizationSummary) }
    : undefined
}

/** The files that an earlier run wrote. The summary identifies the others, so it is listed (and deleted) last. */
function ownFilesIn(folder: string): string[] {
  const summary = summaryIn(folder)
  if (!summary) return []
  const ofIterations = summary.history.flatMap((_, index) => {
    const own = join(folder, `iteration_${index}`)
    const traces = namesIn(join(own, 'traces')).filter(stemOf)
    return [...OF_ITERATION, ...traces.map((name) => join('traces', name))].map((name) => join(own, name))
  })
  const prompt = join(folder, FINAL_PROMPT)
  return [
    ...ofIterations,
    ...(readIfExists(prompt) === summary.prompt ? [prompt] : []),
    join(folder, SUMMARY),
  ]
}

function artifactFile(file: string, isOwn: boolean, inputs?: string[]): Promise<OutputFile> {
  return outputFile(file, {
    inputs,
    isOwn: () => isOwn,
    unlessOwn: 'was not written by --optimize, or was edited since',
    fix: 'Move it, or name another folder with --artifacts-dir (artifactsDir).',
  })
}

/** Throws if clearing `folder` or saving to `targets` would lose a user's file. `inputs` are the prompt files. */
export async function checkArtifacts(folder: string, inputs: string[], targets = [folder]): Promise<void> {
  const own = new Set([folder, ...foldersIn(folder, 'prompt')].flatMap(ownFilesIn))
  const planned = targets.flatMap((target) => [
    ...[SUMMARY, FINAL_PROMPT].map((name) => join(target, name)),
    ...foldersIn(target, 'iteration').flatMap((inner) => OF_ITERATION.map((name) => join(inner, name))),
  ])
  const removed = [...own].filter((file) => file.endsWith(FINAL_PROMPT))
  for (const file of [...planned, ...removed]) await artifactFile(file, own.has(file), inputs)
}

/** Removes an earlier run's artifacts, and any folders that this leaves empty. */
export function clearArtifacts(folder: string): void {
  for (const each of [...foldersIn(folder, 'prompt'), folder]) {
    const files = ownFilesIn(each)
    if (!files.length) continue
    const iterations = foldersIn(each, 'iteration').filter((inner) =>
      files.includes(join(inner, 'analysis.json')),
    )
    for (const file of files) rmSync(file, { force: true })
    for (const inner of iterations) for (const path of [join(inner, 'traces'), inner]) removeIfEmpty(path)
    const ignore = join(each, IGNORE_FILE)
    if (namesIn(each).length === 1 && readIfExists(ignore) === IGNORED) rmSync(ignore)
    if (each !== folder) removeIfEmpty(each)
  }
}

function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder)
  } catch {
    // The folder has the user's files in it, or does not exist.
  }
}

export async function saveArtifacts(
  folder: string,
  result: OptimizeResult,
  redactor: Redactor,
  promptFile?: string,
): Promise<void> {
  clearArtifacts(folder)
  const write = async (path: string, text: string): Promise<void> =>
    (await artifactFile(join(folder, path), false)).write(text)
  const json = (value: unknown): string => `${JSON.stringify(redactor.value(toJson(value)), null, 2)}\n`

  // A folder that already has files is the user's, so it gets no .gitignore.
  if (!namesIn(folder).length) await write(IGNORE_FILE, IGNORED)
  // Written first, so that the next run recognizes the other files even if this one is killed.
  await write(SUMMARY, json(summarize(result, promptFile)))
  await write(FINAL_PROMPT, redactor.text(result.prompt))
  for (const { results, ...iteration } of result.history) {
    const own = `iteration_${iteration.iteration}`
    await write(`${own}/optimization.json`, json(iteration))
    const analyses = results.map(({ traces = [], ...rest }) => ({
      ...rest,
      analyses: traces.map(({ analysis }) => analysis),
    }))
    await write(`${own}/analysis.json`, json(analyses))
    const stems = new Set<string>()
    for (const { task, traces = [] } of results) {
      const short = snapshotStem([task], (name) => redactor.text(name))
      const stem = stems.has(short) ? longStem(short, [task]) : short
      stems.add(stem)
      for (const [index, { events }] of traces.entries())
        await write(`${own}/traces/${snapshotName(stem, 1, index + 1)}`, formatTrace(events))
    }
  }
}

/** The summaries in an artifacts folder: its own, or one for each prompt of a run that had several. */
export function readSummaries(folder: string): OptimizationSummary[] {
  const files = summaryFiles(folder)
  const summaries = files.flatMap((file) => summaryIn(dirname(file)) ?? [])
  const [unreadable] = files
  if (summaries.length || !unreadable) return summaries
  throw new TracegateError(
    'input',
    `${displayPath(unreadable)} is not a summary that this version of tracegate can read. Run --optimize again.`,
  )
}

/** The files that `readSummaries` reads. */
export const summaryFiles = (folder: string): string[] =>
  [folder, ...foldersIn(folder, 'prompt')].map((each) => join(each, SUMMARY)).filter(existsSync)
