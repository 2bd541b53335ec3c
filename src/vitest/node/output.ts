import type { Vitest } from 'vitest/node'
import type { Ledger } from '../../model/limits.ts'
import { saveLastRun } from '../../report/last-run.ts'
import { formatSpend } from '../../report/optimization-text.ts'
import type { RunRecord } from '../../report/run-record.ts'
import { plural } from '../../trace/text.ts'

const PROGRESS_INTERVAL = 10_000
const FOR_MACHINES = new Set(['json', 'junit', 'tap', 'tap-flat'])

/** Prints beside Vitest's own output, or to standard error if a reporter writes data to standard output. */
export function say(vitest: Vitest, text: string): void {
  const hasData = vitest.config.reporters.some(
    (reporter) => Array.isArray(reporter) && FOR_MACHINES.has(reporter[0]),
  )
  if (hasData) vitest.logger.error(text)
  else vitest.logger.log(text)
}

/** Says now and then what has been spent. Returns the function that stops it. */
export function showProgress(vitest: Vitest, { spent }: Ledger): () => void {
  let shown = spent.calls
  const timer = setInterval(() => {
    if (spent.calls > shown) say(vitest, `tracegate: ${formatSpend(spent)} so far`)
    shown = spent.calls
  }, PROGRESS_INTERVAL).unref()
  return () => clearInterval(timer)
}

export async function announceRun(vitest: Vitest, run: RunRecord): Promise<void> {
  const { files, removed } = run.obsolete
  if (files.length)
    say(
      vitest,
      `${plural(files.length, 'obsolete snapshot')}${removed ? ' removed' : ''}:\n${files.join('\n')}`,
    )
  try {
    saveLastRun(vitest.config.root, run)
  } catch {
    // A read-only checkout still replays.
  }
}
