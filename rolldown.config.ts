import { readFile } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { build, defineConfig, type Plugin } from 'rolldown'

const INLINE = /\?inline$/

/** `import text from './file?inline'` gives a style sheet as it is, and a script bundled for the browser. */
const inline: Plugin = {
  name: 'inline',
  resolveId: { filter: { id: INLINE }, handler: (id, importer = '') => resolve(dirname(importer), id) },
  load: {
    filter: { id: INLINE },
    async handler(id) {
      const file = id.replace(INLINE, '')
      const text = file.endsWith('.css')
        ? await readFile(file, 'utf8')
        : (
            await build({
              input: file,
              platform: 'browser',
              write: false,
              output: { format: 'iife', minify: true },
            })
          ).output[0].code
      return { code: `export default ${JSON.stringify(text)}`, moduleType: 'js' }
    },
  },
}

// Bundled because Vitest loads tracegate afresh for each eval file, and every module costs time there.
export default defineConfig({
  input: ['index', 'core', 'plugin', 'cli', 'environment', 'setup'].map((name) => `./src/public/${name}.ts`),
  platform: 'node',
  plugins: [inline],
  external: /^[^./]/,
  transform: { target: 'node20.19' },
  output: {
    dir: 'dist',
    // The plugin finds the environment and the setup file beside itself.
    chunkFileNames: '[name]-[hash].js',
  },
})
