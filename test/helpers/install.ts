import { cpSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { build } from 'rolldown'

const REPO = join(import.meta.dirname, '../..')

/** Every worker that records loads these. As one file each, in place of hundreds, they load several times faster. */
const BUNDLED = ['@anthropic-ai/sdk', 'undici']

/** Optimizing undici's HTTP parser takes longer than all the requests of a test. */
const NO_OPTIMIZING = "import { setFlagsFromString } from 'node:v8'; setFlagsFromString('--liftoff-only');"

/** Makes the copy of the package that the small projects link to. `.ci/run` also tests the packed one, as it is. */
export default async function install() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'tracegate-package-')))
  const folder = join(root, 'tracegate')
  for (const name of ['package.json', 'dist', 'docs', 'skills'])
    cpSync(join(REPO, name), join(folder, name), { recursive: true })
  symlinkSync(join(REPO, 'node_modules'), join(root, 'node_modules'), 'junction')
  for (const name of BUNDLED) await bundle(name, join(folder, 'node_modules', name))
  process.env.TEST_PACKAGE = folder
  return () => rmSync(root, { recursive: true, force: true })
}

async function bundle(name, folder) {
  const names = Object.keys(await import(name)).map((key) => JSON.stringify(key))
  const entry = `${NO_OPTIMIZING} export { ${names} } from '${name}'`
  await build({
    input: 'entry',
    cwd: REPO,
    platform: 'node',
    logLevel: 'silent',
    plugins: [
      {
        name: 'entry',
        resolveId: { filter: { id: /^entry$/ }, handler: (id) => id },
        load: { filter: { id: /^entry$/ }, handler: () => entry },
      },
    ],
    output: { dir: folder, entryFileNames: 'index.js', comments: false },
  })
  writeFileSync(join(folder, 'package.json'), '{ "type": "module", "exports": "./index.js" }')
}
