import { existsSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import { checkOut } from '../../../confirm/checkout.ts'
import type { ConfirmedTask } from '../../../confirm/types.ts'
import { Ledger, type Spend } from '../../../gateway/limits.ts'
import { isTracegateError, messageOf, TracegateError } from '../../../util/errors.ts'
import { Coordinator } from '../coordinator.ts'
import type { EvalProjects } from '../eval-projects.ts'
import { redactForAll } from '../redact-suite-errors.ts'
import { brokenSince } from './broken-tests.ts'
import { settle } from './settle.ts'
import { type Survey, survey } from './side.ts'

export interface ConfirmRequest {
  ref: string
  config?: string
  maxCalls?: number
  /** Prints the plan and the progress. */
  say(text: string): void
}

export interface ConfirmResult {
  tasks: ConfirmedTask[]
  /** The tests that fail now, and at the ref are missing or fail too. */
  leftOut: string[]
  spent: Spend
  /** The errors that stopped a task from being compared, such as a stale snapshot or an outage. */
  errors: string[]
}

/** Runs each test that broke since `ref`, both there and in the working tree, until the cause is clear. */
export async function confirmEvals({ ref, config, maxCalls, say }: ConfirmRequest): Promise<ConfirmResult> {
  const folder = realpathSync(process.cwd())
  const checkout = checkOut(ref)
  // Vitest ends the process itself on Ctrl-C.
  process.once('exit', checkout.remove)
  const coordinator = new Coordinator(new Ledger())
  const { address } = coordinator
  const after = { folder, config, address }
  const before = {
    folder: checkout.pathOf(folder),
    config: config && checkout.pathOf(resolve(config)),
    address,
  }
  let redact = (text: string): string => text

  function takeSettings(evals: EvalProjects): void {
    if (!evals.projects.size)
      throw new TracegateError(
        'config',
        'No eval was found. Run this beside a Vitest config that has the tracegate() plugin.',
      )
    coordinator.ledger = evals.newLedger(maxCalls === undefined ? {} : { calls: maxCalls })
    redact = redactForAll(evals)
  }

  try {
    const now = await survey(after, () => true, takeSettings)
    const failing = now.tests.filter(({ passed, error, fails }) => !passed && !error && !fails)
    const files = new Set(failing.map(({ file }) => file))
    const old: Survey =
      files.size && existsSync(before.folder)
        ? await survey(before, (file) => files.has(file)).catch((error) =>
            unloadable(ref, redact(messageOf(error))),
          )
        : { tests: [], broken: new Map() }
    const broken = brokenSince(failing, old, checkout)
    const { ledger } = coordinator
    const { tasks, error } = await settle(broken, { ref, before, after, ledger, checkout, say, redact })
    return {
      tasks,
      leftOut: failing
        .filter(({ key }) => !broken.some((test) => test.key === key))
        .map((test) => `${test.eval} > ${test.task}`),
      spent: ledger.spent,
      errors: [
        ...Array.from(now.broken, ([file, message]) => `${file}: ${message}`),
        ...now.tests.flatMap((test) => test.error?.message ?? []),
        ...(error && !isTracegateError(error, 'budget') ? [messageOf(error)] : []),
      ].map(redact),
    }
  } finally {
    coordinator.close()
    checkout.remove()
  }
}

function unloadable(ref: string, why: string): never {
  throw new TracegateError('config', `Vitest cannot start in the project as it was at ${ref}: ${why}`)
}
