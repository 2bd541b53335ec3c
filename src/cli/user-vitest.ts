import { createRequire } from 'node:module'
import { join } from 'node:path'
import { TracegateError } from '../util/errors.ts'

/** The path of one of the modules of the project's own Vitest. */
export function resolveVitest(id: string): string {
  try {
    return createRequire(join(process.cwd(), 'package.json')).resolve(id)
  } catch {
    throw new TracegateError('config', 'Vitest is not installed here. Install it with: npm install -D vitest')
  }
}
