// Writes ../../samples/messages-*.json, and the same runs as tracegate captures them into ../../captured/.
// Build tracegate, then in this folder, on Node 22: npm install --legacy-peer-deps --no-package-lock && env -i PATH="$PATH" node make.js [SDK...]
import { mkdirSync, writeFileSync } from 'node:fs'
import { captureTrace } from '../../../../dist/core.js'
import { listen, TASK } from './run.js'

process.env.MASTRA_TELEMETRY_DISABLED = '1'
const { AGENTS } = await import('./agents.js')

function write(path, records) {
  const file = new URL(`../../${path}`, import.meta.url)
  mkdirSync(new URL('.', file), { recursive: true })
  writeFileSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(''))
}

const named = process.argv.slice(2)
for (const sdk of named.length ? named : Object.keys(AGENTS)) {
  const server = await listen()
  let forms
  const { events } = await captureTrace({
    input: TASK,
    async agent() {
      forms = await AGENTS[sdk](server.url)
    },
  })
  await server.close()
  write(
    `captured/messages-${sdk}.jsonl`,
    events.filter(({ name }) => name !== 'exchange'),
  )
  // One SDK shows every form of the graph. The others differ only in their messages.
  const kept = Object.entries(forms).slice(0, sdk.startsWith('langchain-') ? 1 : undefined)
  for (const [form, value] of kept) write(`samples/messages-${sdk}.${form}.jsonl`, [value])
}
