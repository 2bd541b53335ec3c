import { expect } from 'vitest'
import { startModel } from './model-server.ts'
import { createProject } from './project.ts'

const recordings = new Map()

/**
 * A project after its first run against `script`, which exits with `code`, and a model that has had no request.
 * Starting Vitest is most of a test's time, so the same project is recorded only once for each script.
 */
export async function recordedProject(files, script, code = 0) {
  const model = await startModel(script)
  const project = createProject(files)
  const known = recordings.get(script) ?? new Map()
  recordings.set(script, known)
  const key = JSON.stringify(files)
  if (known.has(key)) project.write(known.get(key))
  else {
    const first = await project.run([], model.env)
    expect(first.code, first.output).toBe(code)
    known.set(key, project.snapshots())
    model.requests.length = 0
  }
  return { model, project }
}
