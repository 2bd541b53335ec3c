import { defineConfig } from 'rolldown'

// Bundled because Vitest loads tracegate afresh for each eval file, and every module costs time there.
export default defineConfig({
  input: ['index', 'core', 'plugin', 'cli', 'environment', 'setup'].map((name) => `./src/public/${name}.ts`),
  platform: 'node',
  external: /^[^./]/,
  transform: { target: 'node20.19' },
  output: {
    dir: 'dist',
    // The plugin finds the environment and the setup file beside itself.
    chunkFileNames: '[name]-[hash].js',
  },
})
