import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { toJsonSchema } from '../src/agent/tool-schema.ts'
import { canonicalSchema } from '../src/gateway/compare/canonical-schema.ts'
import { startModel } from './helpers/model-server.ts'
import { createProject, REPO } from './helpers/project.ts'
import { fieldsOn } from './helpers/zod-schemas.js'

const canonical = (schema) => JSON.parse(JSON.stringify(canonicalSchema(schema)))

// CI runs this on an installed zod 3.25 too, and the comparison is always with the newest zod.
test('zod 3 checks tools and datasets, and a move to zod 4 leaves the snapshot fresh', async () => {
  const model = await startModel(({ results }) => (results.length ? 'Done.' : { calls: [['add', { n: 1 }]] }))
  const project = createProject({
    'rows.csv': 'input,expected\nAdd,3\n',
    'fields.js': readFileSync(`${REPO}/test/helpers/zod-schemas.js`, 'utf8'),
    'a.eval.ts': `
import { dataset, defineEval, tool } from 'tracegate'
import { z } from 'zod/v3'
import { fieldsOn } from './fields.js'
defineEval('zod', {
  tools: [
    tool({ name: 'every', input: z.object(fieldsOn(z)), run: () => 1 }),
    tool({ name: 'add', input: z.object({ n: z.number(), m: z.number().default(2) }), run: ({ n, m }) => n + m }),
  ],
  tasks: dataset('./rows.csv', z.object({ input: z.string(), expected: z.coerce.number() })),
  assert: ({ trace, task }) => trace.toolCalls[0].output === task.expected,
})`,
  })
  expect(await project.run([], model.env)).toMatchObject({ code: 0 })
  const { tools } = JSON.parse(Object.values(project.snapshots())[0].split('\n')[2]).data
  expect(canonical(tools[0].schema)).toEqual(canonical(await toJsonSchema('every', z.object(fieldsOn(z)))))
  project.edit('a.eval.ts', 'zod/v3', 'zod/v4')
  expect(await project.run([], { CI: 'true' })).toMatchObject({ code: 0 })
})

test('schemas that differ in meaning stay apart', async () => {
  const fields = [
    ...[z.string(), z.string().optional(), z.string().nullable(), z.string().startsWith('a')],
    ...[z.string().endsWith('a'), z.enum(['a', 'b']), z.enum(['a', 'c']), z.array(z.string())],
    ...[z.tuple([z.string()]), z.tuple([z.string(), z.string()]), z.tuple([z.string()]).rest(z.number())],
    ...[z.string().default('a'), z.string().describe('A').nullable(), z.string().describe('B').nullable()],
  ]
  const schemas = await Promise.all(fields.map((field) => toJsonSchema('tool', z.object({ field }))))
  expect(new Set(schemas.map((schema) => JSON.stringify(canonical(schema)))).size).toBe(fields.length)
})
