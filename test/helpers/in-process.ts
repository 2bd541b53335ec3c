import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { standaloneEnvironment } from '../../src/run/environment.ts'
import { runTask } from '../../src/run/run-task.ts'

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'tracegate-test-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** Records and replays one snapshot without starting Vitest, for tests of many small variations. */
export function snapshotted(settings = {}) {
  const file = join(temporaryFolder(), 'run.jsonl')
  const inMode = (mode, isNew) => (options) =>
    runTask(
      { input: 'Go', ...options },
      { ...standaloneEnvironment(settings), http: settings.http },
      {
        file,
        shownFile: 'run.jsonl',
        mode,
        isNew,
        name: 'test',
        command: 'record',
        identity: {},
      },
    )
  return {
    file,
    record: inMode('record'),
    replay: inMode('replay'),
    /** The replay that follows a recording, and learns what is volatile. */
    check: inMode('replay', true),
    update: inMode('update'),
    run: inMode('new'),
  }
}
