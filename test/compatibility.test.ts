import { cpSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createProject, REPO } from './helpers/project.ts'

test('snapshots in format 1 replay, with no model SDK loaded', async () => {
  const project = createProject({
    'hooks.js': `export function resolve(name, context, next) {
      if (/^(@anthropic-ai|openai|@pydantic)/.test(name)) throw new Error('Replay loaded ' + name)
      return next(name, context)
    }`,
    'register.js': "import { register } from 'node:module'\nregister('./hooks.js', import.meta.url)",
  })
  cpSync(`${REPO}/test/format-1`, project.root, { recursive: true })
  const { output } = await project.run([], {
    CI: 'true',
    NODE_OPTIONS: `--import ${project.path('register.js')}`,
  })
  expect(output).toMatch(/Tests +2 passed \(2\)/)
})

/** The names that an entry exports, types included. */
function exportsOf(entry) {
  const source = readFileSync(`${REPO}/src/public/${entry}.ts`, 'utf8')
  const own = [...source.matchAll(/export (?:type )?\{([^}]+)\}/g)].flatMap(([, list]) =>
    list.match(/\w+(?=\s*(?:,|$))/g),
  )
  return [
    ...own,
    ...[...source.matchAll(/export \* from '\.\/(\w+)\.ts'/g)].flatMap(([, other]) => exportsOf(other)),
  ].sort()
}

// Programs are written against these names. One may be added to the list, and none may ever leave it.
test.for(['index', 'core', 'plugin'])('the public names of %s', (entry) => {
  expect(exportsOf(entry)).toEqual(JSON.parse(readFileSync(`${REPO}/test/public-names.json`, 'utf8'))[entry])
})
