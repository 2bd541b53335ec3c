import { appendFileSync } from 'node:fs'
import type { Vitest } from 'vitest/node'
import type { Ledger } from '../../gateway/limits.ts'
import { markdownSummary } from '../../report/markdown/summary.ts'
import { saveLastRun } from '../../report/run/last-run.ts'
import type { RunRecord } from '../../report/run/record.ts'
import { summarizeRun } from '../../report/run/summary.ts'
import { formatAccounts, formatSummary } from '../../report/terminal/summary.ts'
import { terminalOf } from '../../report/terminal/terminal.ts'
import { formatMs, formatSpend } from '../../report/units.ts'
import { messageOf } from '../../util/errors.ts'
import { displayPath } from '../../util/files.ts'
import { inert, oneLine, plural } from '../../util/text.ts'
import { allModules } from '../internals.ts'
import { evalProjectsOf } from './eval-projects.ts'

const PROGRESS_CHECK_INTERVAL = 1000
const PROGRESS_INTERVAL = 10_000
const FOR_PEOPLE = ['default', 'verbose', 'dot', 'tree', 'minimal', 'agent']

function hasReporter({ config }: Vitest, names: string[]): boolean {
  return config.reporters.some((reporter) => Array.isArray(reporter) && names.includes(reporter[0]))
}

/**
 * Prints to standard output if Vitest has a reporter for people, and otherwise to standard error,
 * since other reporters may write data to standard output.
 */
export function say(vitest: Vitest, text: string): void {
  if (hasReporter(vitest, FOR_PEOPLE)) vitest.logger.log(inert(text))
  else vitest.logger.error(inert(text))
}

/** Names the evals that the config leaves out, so that nobody assumes a green run covers them. */
export function sayExcluded(vitest: Vitest): void {
  const files = evalProjectsOf(vitest).excluded.map((file) => displayPath(file, vitest.config.root))
  if (files.length)
    say(
      vitest,
      `tracegate  "test.exclude" leaves out ${plural(files.length, 'eval file')}: ${oneLine(files.join(', '), 200)}`,
    )
}

/** Prints the spending at intervals while a run calls a model. Returns a function that stops the printing. */
export function showProgress(vitest: Vitest, { spent }: Ledger): () => void {
  const start = Date.now()
  let shown = { calls: spent.calls, at: 0 }
  const timer = setInterval(() => {
    const now = Date.now()
    if (spent.calls === shown.calls || now - shown.at < PROGRESS_INTERVAL) return
    say(vitest, `tracegate  calling the model: ${formatSpend(spent)} so far (${formatMs(now - start)})`)
    shown = { calls: spent.calls, at: now }
  }, PROGRESS_CHECK_INTERVAL).unref()
  return () => clearInterval(timer)
}

export async function announceRun(vitest: Vitest, record: RunRecord): Promise<void> {
  const run = { ...record, brokenFiles: brokenFilesOf(vitest) }
  try {
    saveLastRun(vitest.config.root, run)
  } catch {
    // A read-only checkout still replays.
  }
  const summary = await summarizeRun(run)
  // `--merge-reports` will give the summary, but cannot know what a shard spent or found obsolete.
  const willBeMerged = Boolean(vitest.config.shard) && hasReporter(vitest, ['blob'])
  if (summary.evals.rows.length && !willBeMerged) addToJobSummary(vitest, markdownSummary(summary))

  const terminal = terminalOf(hasReporter(vitest, FOR_PEOPLE) ? process.stdout : process.stderr)
  const text = (willBeMerged ? formatAccounts : formatSummary)(summary, terminal)
  if (!text) return
  const print = (): void => say(vitest, `${text}\n`)
  // Print on close, to come last: reporters finish concurrently, and coverage prints after them.
  if (vitest.config.watch) print()
  else vitest.onClose(print)
}

/**
 * The eval files that failed outside any test.
 * Their tasks may never have been declared, so "all passed" would mislead.
 */
function brokenFilesOf(vitest: Vitest): string[] {
  return allModules(vitest)
    .filter((module) => evalProjectsOf(vitest).projects.has(module.project) && module.errors().length)
    .map(({ moduleId }) => displayPath(moduleId, vitest.config.root))
}

function addToJobSummary(vitest: Vitest, markdown: string): void {
  const file = process.env.GITHUB_STEP_SUMMARY
  try {
    if (file) appendFileSync(file, `\n${markdown}\n`)
  } catch (error) {
    say(vitest, `tracegate could not write to GITHUB_STEP_SUMMARY: ${messageOf(error)}`)
  }
}
