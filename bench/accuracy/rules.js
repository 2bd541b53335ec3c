// Node 20 cannot load TypeScript, so the source is bundled first.
import { fileURLToPath } from 'node:url'
import { build } from 'rolldown'

const bundle = new URL('../../node_modules/.cache/accuracy/internals.mjs', import.meta.url)
await build({
  input: fileURLToPath(new URL('internals.js', import.meta.url)),
  platform: 'node',
  external: (id) => /^[^./]/.test(id),
  output: { file: fileURLToPath(bundle), codeSplitting: false },
})

export const rules = await import(bundle)

/** The rules see only the messages and the tools. */
export async function runOf({ messages, tools }) {
  for await (const run of rules.runsOf([Buffer.from(JSON.stringify({ messages, tools }))], 'trace.json'))
    return run
}
