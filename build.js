import { chmod, readFile, rm } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { build } from 'rolldown'

/** Every worker needs these, and finding their files costs more than running them. All are MIT-licensed. */
const INLINED = [
  '@cfworker/json-schema',
  'eventsource-parser',
  'fastest-levenshtein',
  'fast-string-width',
  'fast-string-truncated-width',
  'stemmer',
  'stubborn-fs',
  'stubborn-utils',
]
const INLINE = /\?inline$/

/** `import text from './file?inline'` gives a style sheet as it is, and a script bundled for the browser. */
const inline = {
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

function bundle(name, entries) {
  return {
    input: entries.map((entry) => `./src/public/${entry}.ts`),
    platform: 'node',
    plugins: [inline],
    external: (id) => /^[^./]/.test(id) && !(['worker', 'scorers'].includes(name) && INLINED.includes(id)),
    transform: { target: 'node20.19' },
    preserveEntrySignatures: 'allow-extension',
    output: {
      dir: 'dist',
      // All in one folder: the plugin finds the environment and the setup file beside itself.
      chunkFileNames: `${name}-[name]-[hash].js`,
      comments: false,
      // Node decodes ASCII faster, and V8 keeps it in half the memory.
      charset: 'ascii',
      postBanner: ({ moduleIds }) =>
        moduleIds.some((id) => id.includes('node_modules'))
          ? `// Includes ${INLINED.join(', ')}, under the MIT licence. Their packages hold the notices.`
          : '',
      codeSplitting: {
        groups:
          name === 'core' || name === 'scorers'
            ? []
            : [{ name: 'main', tags: ['$initial'], test: (id) => !/src.public./.test(id) }],
      },
    },
  }
}

// Vitest loads tracegate afresh for each eval file, and every module costs time there.
// So each place that code runs in gets one file for what it always needs.
await rm('dist', { recursive: true, force: true })
await build([
  bundle('worker', ['index', 'setup', 'vitest']),
  bundle('environment', ['environment']),
  bundle('plugin', ['plugin']),
  bundle('scorers', ['scorers']),
  bundle('core', ['core', 'cli']),
])
await chmod('dist/cli.js', 0o755)
