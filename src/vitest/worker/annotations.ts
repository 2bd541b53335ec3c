import type { RunnerTask, TestContext } from 'vitest'
import type { Trace } from '../../analysis/types.ts'
import { displayPath } from '../../util/files.ts'
import { escapeRegExp } from '../../util/text.ts'
import { annotateAfterBody } from '../internals.ts'
import { namesOf } from './own-stem.ts'
import { workerSettings } from './settings.ts'

/** The redacted traces of each running test, with the number of their trial. */
const tracesOf = new WeakMap<RunnerTask, [trial: number, trace: Trace][]>()

export function keepTrace(test: RunnerTask, trace: Trace, trial = 1): void {
  tracesOf.set(test, [...(tracesOf.get(test) ?? []), [trial, trace]])
}

/** The command that runs one eval file. */
export function commandFor({ file }: RunnerTask): string {
  const path = displayPath(file.filepath, workerSettings().root)
  return `npx vitest run ${/^[\w./@-]+$/.test(path) ? path : JSON.stringify(path)}`
}

function commandForOnly(test: RunnerTask): string {
  const name = namesOf(test).join(workerSettings().nameSeparator)
  // Replace characters that are special to a shell inside double quotes with `.`.
  return `${commandFor(test)} -t "^${escapeRegExp(name).replace(/\\[\\$]|["`!%\p{Cc}]/gu, '.')}$"`
}

/**
 * Attaches timelines to a finished test, and to a failed one the command that runs it alone. A passing test gets them
 * only if it has a location, which Vitest collects for editors, its UI and its HTML report.
 */
export async function annotate(context: TestContext): Promise<void> {
  const { task } = context
  const kept = tracesOf.get(task)
  tracesOf.delete(task)
  const { experiment, mutation } = workerSettings()
  const hasFailed = task.result?.state === 'fail' || task.meta.tracegateErrors
  if (!kept || !(hasFailed || task.location) || experiment || mutation) return

  const traces = kept
    .sort(([a], [b]) => a - b)
    .map(([, trace], index) => ({ ...trace, id: kept.length > 1 ? `Run ${index + 1}` : task.name }))
  const { timelineImage } = await import('../../report/terminal/timeline-image.ts')
  const attachment = {
    contentType: 'image/svg+xml',
    body: Buffer.from(timelineImage(traces)).toString('base64'),
  }
  const scores = traces.map(({ analysis }) => analysis.score).join(', ')
  await (hasFailed
    ? annotateAfterBody(context, commandForOnly(task), 'run it alone', attachment)
    : annotateAfterBody(context, `Score ${scores}`, 'timeline', attachment))
}
