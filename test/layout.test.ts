import { readFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import glob from 'fast-glob'
import { expect, test } from 'vitest'
import { REPO } from './helpers/project.ts'

// A folder may import from itself and from the rows above it.
const LAYERS = [
  ['util'],
  ['trace', 'stats'],
  ['providers'],
  ['conversations'],
  ['import'],
  ['snapshot'],
  ['gateway'],
  ['agent'],
  ['analysis'],
  ['run', 'dataset'],
  ['optimize', 'calibrate', 'mutate', 'confirm'],
  ['generate'],
  ['report'],
  ['vitest'],
  ['vitest/node', 'vitest/worker'],
  ['cli'],
  ['public'],
]

const SOURCE = join(REPO, 'src')
const folderOf = (file) =>
  LAYERS.flat().findLast((folder) => file.replaceAll('\\', '/').startsWith(`${folder}/`))
const layerOf = (folder) => LAYERS.findIndex((row) => row.includes(folder))

const files = glob.sync('**/*.ts', { cwd: SOURCE, ignore: ['**/*.test.ts'] })

test('imports point one way', () => {
  expect(files.length).toBeGreaterThan(100)
  const wrong = files.flatMap((file) =>
    [
      ...readFileSync(join(SOURCE, file), 'utf8').matchAll(/(?:from |import\()'(\.{1,2}\/[^']+\.ts)'/g),
    ].flatMap(([, path]) => {
      const target = relative(SOURCE, join(SOURCE, dirname(file), path))
      const [from, to] = [folderOf(file), folderOf(target)]
      return from && to && (from === to || layerOf(to) < layerOf(from)) ? [] : `${file} imports ${target}`
    }),
  )
  expect(wrong).toEqual([])
})

test('only the snapshot folder knows of format 1', () => {
  const knowing = files.filter((file) =>
    /format[ -]?1|recordedIn/i.test(readFileSync(join(SOURCE, file), 'utf8')),
  )
  expect(knowing.filter((file) => folderOf(file) !== 'snapshot')).toEqual([])
})

const UNDOCUMENTED = [
  /\b(?:idMap|snapshotState|snapshotUpdateState|configOverride|cliExclude|_?cliOptions|changedTests|vcs|_local|_testRun|_initializeGlobalSetup)\b/,
  /\b(?:vitest\.(?:state|snapshot)|state\.get(?:TestModules|UnhandledErrors|Files)|TestRunner\.prototype)\b/,
  /__vitest|from '(?:@vitest\/|vitest\/(?!(?:config|node|runtime)'))/,
  // A write to a task or its result, and a faked task.
  /\b(?:task|test|suite)\.(?:result|mode|location|fails|annotations|promises|onFinished)[\w.?]*(?: (?:\?\?|\|\|)?= |\.push\()/,
  /\bresult\.(?:state|errors)(?: (?:\?\?|\|\|)?= |\.push\()/,
  /Object\.assign\((?:\w+\.)?(?:task|result),|\.\.\.(?:test|context\.task),\s+result\b/,
]

test("Vitest's undocumented parts are used in one file, which loads nothing", () => {
  const read = (file) => readFileSync(join(SOURCE, file), 'utf8')
  const users = files.filter(
    (file) => file.startsWith('vitest/') && UNDOCUMENTED.some((use) => use.test(read(file))),
  )
  expect(users.sort()).toEqual(['vitest/internals.ts'])
  expect(read('vitest/internals.ts')).not.toMatch(/^import (?!type )/m)
})
