import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    root: import.meta.dirname,
    include: ['*.test.ts'],
    setupFiles: ['../helpers/setup.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
})
