import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import glob from 'fast-glob'
import { expect, test } from 'vitest'
import { EXAMPLES, SURROUNDINGS } from './helpers/docs.ts'
import { createProject, REPO } from './helpers/project.ts'

const read = (file) => readFileSync(join(REPO, file), 'utf8')

const INFERENCE = `
import { captureTrace, dataset, defineEval, tool } from 'tracegate'
import { expect, expectTypeOf } from 'vitest'
import { z } from 'zod'

const loose = tool({ name: 'a', input: z.object({ id: z.string() }), run: ({ id }, { state }) => state.orders[id] })
tool({
  name: 'b',
  input: { type: 'object', properties: { n: { type: 'integer' }, tags: { type: 'array', items: { enum: ['x', 'y'] } } }, required: ['n'] },
  run({ n, tags }) {
    expectTypeOf(n).toEqualTypeOf<number>()
    expectTypeOf(tags).toEqualTypeOf<('x' | 'y')[] | undefined>()
  },
})
// @ts-expect-error: the schema has no such field
tool({ name: 'c', input: z.object({ id: z.string() }), run: ({ idd }) => idd })

defineEval('inferred', {
  setup: async () => ({ count: 0 }),
  tools: [loose, tool({ name: 'd', run: (_, { state }) => state.count++ })],
  tasks: [{ input: 'a', expected: { total: 1 } }],
  scorers: [{ name: 'close', score: ({ expected }) => expected.total }],
  assert({ trace, task, state }) {
    expectTypeOf(state).toEqualTypeOf<{ count: number }>()
    expectTypeOf(task.expected).toEqualTypeOf<{ total: number }>()
    expect(trace).not.toHavePattern('hallucination', { minSeverity: 'high' })
    // @ts-expect-error: no such limit
    expect(trace).toStayWithin({ token: 1 })
  },
})
defineEval('variants', {
  setup: () => ({ count: 0 }),
  tasks: [{ input: 'a', expected: 1, fails: true }],
  agent: ({ variant }) => expectTypeOf(variant).toEqualTypeOf<string | undefined>(),
  variants: {
    a: {},
    b: { assert: ({ task, state }) => expectTypeOf(task.expected + state.count).toEqualTypeOf<number>() },
    // @ts-expect-error: all variants share the tasks
    c: { tasks: [] },
  },
})
defineEval('variants with their own agents', {
  tasks: ['a'],
  threshold: 80,
  variants: { a: { agent: ({ input }) => input.trim() }, b: { agent: async ({ input }) => ({ input }) } },
})
defineEval('mixed', {
  tasks: ['a', { input: 'b', expected: 2 }],
  assert: ({ task }) => expectTypeOf(task.expected).toEqualTypeOf<number | undefined>(),
})
defineEval('rows', {
  tasks: dataset('a.csv', z.object({ expected: z.coerce.number(), city: z.string() })),
  assert: ({ task }) => expectTypeOf([task.expected, task.vars.city] as const).toEqualTypeOf<readonly [number, string]>(),
})
defineEval('text', {
  tasks: ['a', { input: 'b', history: [{ role: 'user', content: 'c' }] }],
  agent({ input, messages }) {
    expectTypeOf(input).toEqualTypeOf<string>()
    expectTypeOf(messages[0]!.content).toEqualTypeOf<string>()
  },
  assert: ({ task }) => expectTypeOf(task.input).toEqualTypeOf<string>(),
})
defineEval('text rows', { tasks: dataset('a.csv'), agent: ({ input, messages }) => input.trim() + messages[0]?.content.trim() })
defineEval('structured', {
  tasks: [{ input: { id: 1 } }],
  agent: async ({ input }) => ({ next: input.id + 1 }),
  assert: ({ trace, task }) => expectTypeOf([trace.value.next, task.input.id]).toEqualTypeOf<number[]>(),
})
defineEval('structured rows', {
  tasks: dataset('a.jsonl', z.object({ input: z.object({ id: z.number() }), history: z.string() })),
  agent: ({ input }) => input.id,
  assert: ({ task }) => task.vars.history.length,
})
defineEval('images', {
  tasks: [{ input: [{ type: 'text', text: 'a' }, { type: 'image', file: 'a.png' }] }],
  agent: ({ input }) => input.map((part) => (part.type === 'text' ? part.text : part.url.trim())),
})
expectTypeOf((await captureTrace({ input: { n: 1 }, agent: async ({ input }) => [input.n] })).value).toEqualTypeOf<number[]>()
await captureTrace({ input: 'a', agent: ({ input }) => expectTypeOf(input).toEqualTypeOf<string>() })
// @ts-expect-error: no such option
defineEval('wrong', { tasks: ['a'], treshold: 1 })
expectTypeOf((await captureTrace({ input: 'a', setup: () => 1 })).state).toEqualTypeOf<number>()
`

test("the docs' examples, the evals and the inferred types compile against the built package", () => {
  expect(Object.keys(EXAMPLES).length).toBeGreaterThan(10)
  const compilerOptions = {
    strict: true,
    target: 'es2023',
    module: 'nodenext',
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
    paths: { '@/*': ['./*.ts'] },
  }
  const project = createProject({
    ...EXAMPLES,
    ...SURROUNDINGS,
    ...Object.fromEntries(glob.sync('evals/**/*.ts', { cwd: REPO }).map((file) => [file, read(file)])),
    'inference.ts': INFERENCE,
    'tsconfig.json': JSON.stringify({
      compilerOptions: {
        ...compilerOptions,
        types: ['node'],
        typeRoots: [join(REPO, 'node_modules/@types')],
      },
    }),
  })
  const { stdout, status } = spawnSync(join(REPO, 'node_modules/.bin/tsc'), {
    cwd: project.root,
    encoding: 'utf8',
  })
  expect([stdout, status]).toEqual(['', 0])
})
