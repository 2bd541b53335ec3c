// Makes the samples of spans, Langfuse, LangSmith and HAR, with the real SDKs against a scripted server.
// With Node 22, in this folder: npm install --legacy-peer-deps && node make.js [SAMPLE...]
import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { listen } from '../../../helpers/scripted-server.js'
import { har } from './har.js'
import { platforms } from './platforms.js'
import { script } from './run.js'
import { spans } from './spans.js'

const SAMPLES = { ...spans, ...platforms, ...har }
const names = process.argv.slice(2)

if (names.length === 1) {
  const server = await listen(script)
  const records = await SAMPLES[names[0]](server.url)
  const text = records.map((record) => `${JSON.stringify(record)}\n`).join('')
  writeFileSync(new URL(`../../samples/${names[0]}`, import.meta.url), text)
  process.exit()
}

// Instrumentation is global, so each sample has a process of its own, which inherits no key or endpoint.
for (const name of names.length ? names : Object.keys(SAMPLES))
  execFileSync(process.execPath, [import.meta.filename, name], {
    stdio: 'inherit',
    env: { MASTRA_TELEMETRY_DISABLED: '1' },
  })
