import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect } from 'vitest'
import type { Limits } from '../../gateway/limits.ts'
import { handleOutsideRuns } from '../../gateway/outside.ts'
import type { Unrecorded } from '../../gateway/routing.ts'
import { readEnvFiles } from '../../providers/env-files.ts'
import { PROVIDERS } from '../../providers/providers.ts'
import type { UnrecordedCount } from '../../report/run/record.ts'
import { snapshotFolder, stemOf } from '../../snapshot/names.ts'
import type { Cancellation } from '../../util/deadline.ts'
import { namesIn } from '../../util/files.ts'
import { RemoteLimits } from './remote-limits.ts'
import { workerSettings } from './settings.ts'

const EXCHANGE_API = /^\{"name":"exchange","ts":\d+,"data":\{"api":"([^"]+)"/gm

/** The tests that are capturing. They are cancelled if the connection to the budget is lost. */
export const activeTests = new Set<Cancellation>()
let limits: RemoteLimits | undefined
let unrecorded: UnrecordedCount[] = []

export function workerLimits(): Limits {
  limits ??= new RemoteLimits(workerSettings().address, (error) => {
    for (const cancellation of activeTests) cancellation.cancel(error)
  })
  return limits
}

export function noteUnrecorded({ host, reason }: Unrecorded): void {
  const known = unrecorded.find((other) => other.host === host && other.reason === reason)
  if (known) known.count++
  else unrecorded.push({ host, reason, count: 1 })
}

/** Call before an eval file loads, since its top-level code may create clients and send requests. */
export function watchOutbound(): void {
  const { http, prices, onlyReplays } = workerSettings()
  unrecorded = []
  limits = undefined
  setPlaceholders(snapshotFolder(expect.getState().testPath ?? ''), onlyReplays)
  const finish = handleOutsideRuns({
    http,
    prices,
    limits: workerLimits(),
    refusesModelCalls: onlyReplays,
    onUnrecorded: noteUnrecorded,
  })
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads the first parameter for the fixtures that it names
  beforeAll(({}, { file }) => {
    file.meta.tracegateUnrecorded = unrecorded
  })
  afterAll(finish)
}

/**
 * Sets placeholder credentials, only for the providers that the file's snapshots use:
 * a program may choose its provider by which key is set.
 */
function setPlaceholders(folder: string, onlyReplays: boolean): void {
  const used = new Set<string | undefined>()
  for (const name of namesIn(folder).filter(stemOf))
    for (const [, api] of readFileSync(join(folder, name), 'latin1').matchAll(EXCHANGE_API)) used.add(api)
  const { envDirectory, envMode } = workerSettings().envFiles
  for (const { apis, placeholders } of PROVIDERS) {
    if (!placeholders || !apis.some(({ name }) => used.has(name))) continue
    // Check `.env` too. The eval may load it later, and a placeholder would mask the real credential.
    const fromFiles = onlyReplays ? {} : readEnvFiles(envDirectory, envMode)
    Object.assign(process.env, placeholders({ ...fromFiles, ...process.env }, onlyReplays))
  }
}
