import { tracegate } from 'tracegate/plugin'
import { defineConfig } from 'vitest/config'

// The examples were recorded from this model under llama.cpp: see docs/models.md.
const MODEL = 'smollm3-3b-q4'

export default defineConfig({
  plugins: [
    tracegate({
      include: 'evals/*.eval.ts',
      model: { id: MODEL, baseURL: 'http://127.0.0.1:8089' },
      prices: { [MODEL]: { input: 0, output: 0 } },
      concurrency: 1,
    }),
  ],
  test: {
    maxWorkers: '100%',
    projects: [
      {
        test: {
          name: 'tests',
          include: ['src/**/*.test.ts', 'test/*.test.ts', 'test/logs/*.test.ts'],
          globalSetup: ['test/helpers/install.ts'],
          setupFiles: ['test/helpers/setup.ts'],
          testTimeout: 240_000,
          // Loading the source and the SDKs again for each file would take most of a minute.
          isolate: false,
          restoreMocks: true,
          unstubEnvs: true,
        },
      },
    ],
  },
})
