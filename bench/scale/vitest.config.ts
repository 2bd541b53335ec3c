import { defineConfig } from 'vitest/config'

// These check that work grows in step with the input. They compare CPU times, so run them on an idle machine.
export default defineConfig({
  test: { root: import.meta.dirname, maxWorkers: 1, testTimeout: 240_000 },
})
