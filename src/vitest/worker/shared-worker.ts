import { TestRunner, vi } from 'vitest'
import { betweenFiles } from '../internals.ts'
import { inputFiles, promptsRead } from './inputs.ts'

let isInstalled = false

/** With `isolate: false`, a worker runs several eval files. This resets everything but npm packages between them. */
export function resetBetweenFiles(): void {
  if (isInstalled) return
  isInstalled = true
  const variables = { ...process.env }
  betweenFiles(TestRunner, () => {
    vi.useRealTimers().unstubAllGlobals().unstubAllEnvs()
    for (const name of Object.keys(process.env)) if (!(name in variables)) delete process.env[name]
    Object.assign(process.env, variables)
    inputFiles.clear()
    promptsRead.clear()
  })
}
