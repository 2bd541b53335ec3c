// The fit needs the rules' features, which the package does not export, so it bundles the source itself.
import { fileURLToPath } from 'node:url'
import { build } from 'rolldown'

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))
const MODULES = [
  'analysis/rules',
  'analysis/score',
  'analysis/fitted/model',
  'analysis/patterns',
  'analysis/support/doubts',
  'import/read-traces',
]
const dir = path('../../node_modules/.cache/accuracy')

await build({
  input: Object.fromEntries(MODULES.map((name) => [name.replaceAll('/', '-'), path(`../../src/${name}.ts`)])),
  platform: 'node',
  external: /^[^./]/,
  output: { dir, entryFileNames: '[name].mjs', chunkFileNames: '[name]-[hash].mjs', cleanDir: true },
})

export const rules = Object.assign(
  {},
  ...(await Promise.all(MODULES.map((name) => import(`${dir}/${name.replaceAll('/', '-')}.mjs`)))),
)

/** The rules see only the messages and the tools. */
export async function runOf({ messages, tools }) {
  for await (const run of rules.runsOf([Buffer.from(JSON.stringify({ messages, tools }))], 'trace.json'))
    return run
}
