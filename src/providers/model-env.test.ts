import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { temporaryFolder } from '../../test/helpers/in-process.ts'
import { loadModelEnv, modelEnv } from './model-env.ts'
import { PROVIDERS } from './providers.ts'

test.for(['utf8', 'utf16le'] as const)(
  "every provider's keys are read from a %s .env, and nothing else",
  (encoding) => {
    for (const name of Object.keys(modelEnv())) vi.stubEnv(name, undefined)
    const keys = PROVIDERS.flatMap(({ keyVariables }) => keyVariables).map((name) => [
      name,
      `value-of-${name}`,
    ])
    const lines = [...keys.map((pair) => pair.join('=')), 'TRACEGATE_MODE=record', 'DATABASE_URL=elsewhere']
    const folder = temporaryFolder()
    writeFileSync(join(folder, '.env'), `\ufeff${lines.join('\r\n')}`, encoding)
    expect(loadModelEnv(folder)).toEqual(Object.fromEntries(keys))
  },
)
