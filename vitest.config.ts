import { tracegate } from 'tracegate/plugin'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  plugins: [
    tracegate({
      include: 'evals/*.eval.ts',
      // The examples were recorded from this model under llama.cpp: see docs/models.md.
      model: {
        id: 'smollm2-1.7b-instruct-q8',
        baseURL: 'http://127.0.0.1:8089',
        params: { max_tokens: 400 },
      },
      prices: { 'smollm2-1.7b-instruct-q8': { input: 0, output: 0 } },
      concurrency: 1,
    }),
  ],
  test: {
    name: 'tests',
    include: ['src/**/*.test.ts', 'test/*.test.ts'],
    setupFiles: ['test/helpers/setup.ts'],
    testTimeout: 120_000,
  },
})
