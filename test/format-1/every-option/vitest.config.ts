// tracegate 0.1.0 (commit 2f9d788) recorded this suite from a scripted server, with CRM_TOKEN set. It must replay
// for ever: never record it again, and never change a file here in a way that would make a snapshot stale.
import { tracegate } from 'tracegate/plugin'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  plugins: [
    tracegate({
      model: 'scripted',
      judge: { id: 'judge', maxRetries: 0 },
      // Low, since later rules may find more.
      threshold: 20,
      include: ['*.eval.js', '*.captures.js'],
      concurrency: 4,
      budget: { calls: 1000, tokens: 1_000_000 },
      prices: { scripted: { input: 1000, output: 5000, cacheRead: 100, cacheWrite: 2000 } },
      redact: ['open sesame/42', /\w+@example\.com/, /\b4111\d{8}\b/, process.env.CRM_TOKEN],
      optimize: {},
    }),
  ],
})
