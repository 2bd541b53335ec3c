import { readFileSync } from 'node:fs'
import { groupBy } from '../../util/group-by.ts'

const TEST_FILES = '**/*.{test,spec}.?(c|m)[jt]s?(x)'
const NEVER_TESTS = ['**/node_modules/**', '**/.git/**']

/** A `test.exclude` for other runners' test files, such as Playwright's. Empty if there are none. */
export async function excludeOtherTests(): Promise<string[]> {
  const { default: glob } = await import('fast-glob')
  const files = await glob(TEST_FILES, {
    ignore: NEVER_TESTS,
    dot: true,
    followSymbolicLinks: false,
    suppressErrors: true,
  })
  const patternOf = (file: string): string => {
    const folder = file.slice(0, file.indexOf('/') + 1)
    return `${folder && `${glob.escapePath(folder)}**/`}*.${file.split('.').slice(-2).join('.')}`
  }
  const patterns = [...groupBy(files.sort(), patternOf)].flatMap(([pattern, alike]) => {
    const others = alike.filter((file) => !/["']vitest["']/.test(readFileSync(file, 'utf8')))
    return others.length === alike.length ? pattern : others.map((file) => glob.escapePath(file))
  })
  return patterns.length ? [...NEVER_TESTS, ...patterns] : []
}
