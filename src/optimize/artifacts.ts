import { rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { longStem, snapshotName, snapshotStem } from '../run/paths.ts'
import { formatTrace } from '../trace/jsonl.ts'
import type { Redactor } from '../trace/redact.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath, namesIn, readIfExists, writeAtomically } from '../util/files.ts'
import { isObject, toJson, tryParseJson } from '../util/json.ts'
import { type OptimizationSummary, summarize } from './summary.ts'
import type { OptimizeResult } from './types.ts'

const SUMMARY = 'summary.json'

/** Makes git ignore a folder of ours. One that already holds other things is the user's, and is left alone. */
export function ignoreInGit(folder: string): void {
  if (!namesIn(folder).length) writeAtomically(join(folder, '.gitignore'), '*\n')
}

/** Removes an earlier run's artifacts, and nothing else. */
export function clearArtifacts(folder: string): void {
  for (const name of namesIn(folder).filter((name) =>
    /^(?:(?:iteration|prompt)_\d+|summary\.json|final_prompt\.txt)$/.test(name),
  )) {
    rmSync(join(folder, name), { recursive: true })
  }
}

export function saveArtifacts(
  folder: string,
  result: OptimizeResult,
  redactor: Redactor,
  promptFile?: string,
): void {
  ignoreInGit(folder)
  clearArtifacts(folder)
  const write = (path: string, value: unknown): void =>
    writeAtomically(join(folder, path), `${JSON.stringify(redactor.value(toJson(value)), null, 2)}\n`)

  for (const { results, ...iteration } of result.history) {
    const own = `iteration_${iteration.iteration}`
    write(`${own}/optimization.json`, iteration)
    write(
      `${own}/analysis.json`,
      results.map(({ traces = [], ...rest }) => ({
        ...rest,
        analyses: traces.map(({ analysis }) => analysis),
      })),
    )
    const stems = new Set<string>()
    for (const { task, traces = [] } of results) {
      const short = snapshotStem([task], (name) => redactor.text(name))
      const stem = stems.has(short) ? longStem(short, [task]) : short
      stems.add(stem)
      for (const [index, { events }] of traces.entries()) {
        writeAtomically(join(folder, own, 'traces', snapshotName(stem, 1, index + 1)), formatTrace(events))
      }
    }
  }
  writeAtomically(join(folder, 'final_prompt.txt'), redactor.text(result.prompt))
  write(SUMMARY, summarize(result, promptFile))
}

/** The summaries in an artifacts folder: its own, or one for each prompt of a run that had several. */
export function readSummaries(folder: string): OptimizationSummary[] {
  const folders = [
    folder,
    ...namesIn(folder)
      .filter((name) => /^prompt_\d+$/.test(name))
      .map((name) => join(folder, name)),
  ]
  return folders.flatMap((candidate) => {
    const file = join(candidate, SUMMARY)
    const text = readIfExists(file)
    if (text === undefined) return []
    const summary = tryParseJson(text)
    if (
      isObject(summary) &&
      summary.version === 1 &&
      Array.isArray(summary.history) &&
      Array.isArray(summary.patterns)
    ) {
      return {
        finishedAt: statSync(file).mtime.toISOString(),
        ...(summary as unknown as OptimizationSummary),
      }
    }
    throw new TracegateError(
      'input',
      `${displayPath(file)} is not a summary that this tracegate can read. Run --optimize again.`,
    )
  })
}
