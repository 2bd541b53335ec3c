// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are source code
import { chmodSync, lstatSync, statSync, symlinkSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { generateSkill, optimizePrompt } from '../dist/core.js'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { CURE, isRewriter, weakAgent } from './helpers/support-agent.js'

keepWorkers()

const OPTIMIZE = ['--', '--optimize']
const CI = { CI: 'true' }
const PROPOSE = `optimize: { propose: ({ prompt }) => prompt.trimEnd() + '\\n${CURE}' }`

// Confirmation needs four pairs of runs. Four tasks give them in two workers, where one task takes eight.
const FOUR_TASKS = "tasks: ['Where is it?', 'Where now?', 'Where next?', 'Where then?']"

const ASK = `
export async function ask(system, content) {
  const body = JSON.stringify({ model: 'scripted', max_tokens: 99, system, messages: [{ role: 'user', content }] })
  const base = process.env.ANTHROPIC_BASE_URL ?? 'http://127.0.0.1:1'
  return (await (await fetch(base + '/v1/messages', { method: 'POST', body })).json()).content[0].text
}`

const evalOf = (options, imports = "import { answer } from '../src/agent.ts'") => `
import { defineEval, prompt } from 'tracegate'
import { expect } from 'vitest'
${imports}
defineEval('support', {
  tasks: ['Where is it?'],
  agent: ({ input }) => answer(input),
  assert: ({ trace }) => { expect(trace.output).toBe('I do not know.') },
  ${options}
})`

const curable = ({ system }) => (system.includes(CURE) ? 'I do not know.' : 'On the moon.')

async function failing(files, script = curable) {
  const model = await startModel(script)
  const project = createProject({
    'vitest.config.ts': config(`{ model: 'scripted', ${PROPOSE} }`),
    'src/ask.ts': ASK,
    ...files,
  })
  const { code, output } = await project.run([], model.env)
  expect([code, output]).toEqual([1, expect.stringContaining('On the moon.')])
  model.requests.length = 0
  return { model, project }
}

async function passesWithNoKey(project, model, tests) {
  model.close()
  const { code, output } = await project.run([], CI)
  expect([code, output]).toEqual([0, expect.stringContaining(`${tests} passed (${tests})`)])
}

const PROMPTS = `// Reviewed by support.
const SHOP: string = 'Acme'
export const SUPPORT_PROMPT = \`
  You help \${SHOP}'s customers.
  It is {system_time}.
\`.trim() satisfies string // Keep it short.
export const OTHER = 'Leave me alone.'
`
const AGENT = `import { ask } from './ask.ts'
import { SUPPORT_PROMPT } from './prompts.ts'
const agent = { system: SUPPORT_PROMPT.replace('{system_time}', 'noon') }
export const answer = (input: string) => ask(agent.system, input)`
const KEYED = "prompt: prompt('../src/prompts.ts', { key: 'SUPPORT_PROMPT' })"

test('a TypeScript constant that an agent imports, with an eval that does not name it', async () => {
  const { model, project } = await failing({
    'src/prompts.ts': PROMPTS,
    'src/agent.ts': AGENT,
    'evals/support.eval.ts': evalOf(KEYED),
    'evals/unnamed.eval.ts': evalOf("tasks: ['When?'], assert: () => true"),
  })
  const onDisk = new Set()
  model.script = (request) => onDisk.add(project.read('src/prompts.ts')) && curable(request)
  const { code, output } = await project.run(['support', '--no-isolate', ...OPTIMIZE], model.env)
  expect(code, output).toBe(0)
  expect(output).toContain('Updated src/prompts.ts#SUPPORT_PROMPT and 2 snapshots')
  expect([...onDisk]).toEqual([PROMPTS])
  expect(project.read('src/prompts.ts')).toBe(PROMPTS.replace('{system_time}.', `{system_time}.\n  ${CURE}`))
  expect(model.requests.map(({ system }) => system)).toContain(
    `You help Acme's customers.\n  It is noon.\n  ${CURE}`,
  )
  await passesWithNoKey(project, model, 2)
})

test('a YAML value, however an agent reads its file, and through a link', async () => {
  const yaml =
    '# Ours.\nsupport:\n  instructions: | # Short.\n    You help.\n    It is {system_time}.\n\n  other: 1.0\n'
  const readers = {
    sync: "fs.readFileSync('agents.yaml', 'utf8')",
    promise: "String(await readFile(new URL('../agents.yaml', import.meta.url)))",
    callback: "await promisify(fs.readFile)('link.yaml', { encoding: 'utf8' })",
    stream: "(await fs.createReadStream('agents.yaml').toArray()).join('')",
    vite: "(await import('../agents.yaml?raw')).default",
  }
  const imports = `import fs from 'node:fs'
    import { readFile } from 'node:fs/promises'
    import { promisify } from 'node:util'
    import { parse } from 'yaml'
    import { ask } from '../src/ask.ts'
    const read = { ${Object.entries(readers).map(([name, code]) => `${name}: async () => ${code}`)} }
    const answer = async (how) => ask(parse(await read[how]()).support.instructions.replace('{system_time}', 'noon'), 'Hi')`
  const { model, project } = await failing({
    'agents.yaml': yaml,
    'evals/support.eval.ts': evalOf(
      "prompt: prompt('../agents.yaml', { key: 'support.instructions' }), tasks: ['sync', 'promise', 'stream', 'vite']",
      imports,
    ),
  })
  symlinkSync('agents.yaml', project.path('link.yaml'))
  chmodSync(project.path('agents.yaml'), 0o640)
  project.write({
    'evals/link.eval.ts': evalOf(
      "prompt: prompt('../link.yaml', { key: 'support.instructions' }), tasks: ['callback']",
      imports,
    ),
  })
  const { code, output } = await project.run(OPTIMIZE, model.env)
  expect(code, output).toBe(0)
  expect(output.match(/^Optimizing/gm)).toHaveLength(1)
  expect(project.read('agents.yaml')).toBe(yaml.replace('{system_time}.', `{system_time}.\n    ${CURE}`))
  expect(lstatSync(project.path('link.yaml')).isSymbolicLink()).toBe(true)
  expect(statSync(project.path('agents.yaml')).mode & 0o777).toBe(0o640)
  await passesWithNoKey(project, model, 5)
})

test('a file whose placeholder the agent fills, with the key in envDir and a link to the prompt', async () => {
  const agent = "agent: ({ prompt, input }) => ask(prompt.replace('{system_time}', 'noon'), input)"
  const imports = "import { ask } from '../src/ask.ts'"
  const model = await startModel((request) =>
    isRewriter(request) ? weakAgent('Be plain.')(request) : plain(request),
  )
  const plain = ({ system }) => (system.includes('Be plain.') ? 'I do not know.' : 'On the moon.')
  const project = createProject({
    'vitest.config.ts': config(undefined, "envDir: 'secrets'"),
    'secrets/.env': Object.entries(model.env)
      .map((entry) => entry.join('='))
      .join('\n'),
    'src/ask.ts': ASK,
    'support.md': 'You help. It is {system_time}.\n',
    'evals/a.eval.ts': evalOf(`prompt: prompt('../support.md'), ${agent}, ${FOUR_TASKS}`, imports),
    'evals/b.eval.ts': evalOf(`prompt: prompt('../link.md'), ${agent}`, imports),
  })
  symlinkSync('support.md', project.path('link.md'))
  const { code, output } = await project.run(['a.eval', ...OPTIMIZE])
  expect(code, output).toBe(0)
  expect(project.read('link.md')).toBe('You help. It is {system_time}.\nBe plain.\n')
  expect((await project.run([], CI)).code).toBe(0)
})

const SPECIALISTS = `// Ours.
export const TRIAGE = 'You are the triage agent. Hand off.'
export const REFUNDS = [
  'You handle refunds.', // Legal's wording.
  'Be kind.',
].join('\\n')
`
const SHIPPING = '{\n\t"shipping": { "instructions": "You handle shipping." }\n}\n'
const HANDOFFS = {
  'src/prompts.ts': SPECIALISTS,
  'src/shipping.json': SHIPPING,
  'evals/support.eval.ts': evalOf(`tasks: ['I want a refund', 'Where is it?'], prompts: {
    triage: prompt('../src/prompts.ts', { key: 'TRIAGE' }),
    refunds: prompt('../src/prompts.ts', { key: 'REFUNDS' }),
    shipping: prompt('../src/shipping.json', { key: 'shipping.instructions' }),
  }`),
}
const CURED = {
  'src/prompts.ts': SPECIALISTS.replace("kind.',\n", `kind.',\n  '${CURE}',\n`),
  'src/shipping.json': SHIPPING.replace('handle shipping.', `handle shipping.\\n${CURE}`),
}
const specialistFor = (input) => (input.includes('refund') ? 'Refunds' : 'Shipping')

test('three prompts of agents that hand off: those at fault change together', async () => {
  const agents = `import { Agent, run, setOpenAIAPI, setTracingDisabled } from '@openai/agents'
    import { REFUNDS, TRIAGE } from './prompts.ts'
    import config from './shipping.json'
    setOpenAIAPI('chat_completions')
    setTracingDisabled(true)
    const refunds = new Agent({ name: 'Refunds', instructions: REFUNDS })
    const shipping = new Agent({ name: 'Shipping', instructions: config.shipping.instructions })
    const triage = new Agent({ name: 'Triage', instructions: TRIAGE, handoffs: [refunds, shipping] })
    export const answer = async (input) => (await run(triage, input)).finalOutput`
  const { model, project } = await failing({ ...HANDOFFS, 'src/agent.ts': agents }, (request) =>
    request.system.includes('triage')
      ? { calls: [[`transfer_to_${specialistFor(request.input)}`, {}]] }
      : curable(request),
  )
  const { code, output } = await project.run(OPTIMIZE, model.env)
  expect(code, output).toBe(0)
  expect(output).toContain(
    'Updated src/prompts.ts#REFUNDS, src/shipping.json#shipping.instructions and 2 snapshots',
  )
  expect(project.files('src')).toMatchObject(CURED)
  expect(JSON.parse(project.read('.tracegate/optimize/summary.json')).prompts).toEqual({
    triage: 'You are the triage agent. Hand off.',
    refunds: `You handle refunds.\nBe kind.\n${CURE}`,
    shipping: `You handle shipping.\n${CURE}`,
  })
  await passesWithNoKey(project, model, 2)
})

test('a kill at any write of several prompts is undone by the next run, and no file is torn', async () => {
  const { model, project } = await failing({
    ...HANDOFFS,
    'src/agent.ts': `import { ask } from './ask.ts'
      export const answer = (input, { refunds, shipping }) => ask(input.includes('refund') ? refunds : shipping, input)`,
    'evals/support.eval.ts': HANDOFFS['evals/support.eval.ts'].replace(
      '({ input }) => answer(input)',
      '({ input, prompts }) => answer(input, prompts)',
    ),
  })
  const killedAt = (nth) => ({
    FAIL_AT: `renameSync __traces__|src/ ${nth} kill`,
    NODE_OPTIONS: `--require ${import.meta.dirname}/helpers/fail-at-write.cjs`,
  })
  const tracked = () =>
    Object.fromEntries(
      Object.entries({ ...project.snapshots(), ...project.files('src') }).filter(
        ([file]) => !file.endsWith('.tmp'),
      ),
    )
  const before = tracked()
  const changed = () => Object.entries(tracked()).filter(([file, text]) => before[file] !== text).length
  // Two snapshots and two files. Each run puts one of them back before it is killed.
  expect([(await project.run(OPTIMIZE, { ...model.env, ...killedAt(4) })).code, changed()]).toEqual([null, 3])
  for (const left of [2, 1])
    expect([(await project.run([], { ...CI, ...killedAt(2) })).code, changed()]).toEqual([null, left])
  expect((await project.run([], CI)).output).not.toContain('stale')
  expect(tracked()).toEqual(before)

  model.requests.length = 0
  expect([(await project.run(OPTIMIZE, model.env)).code, model.requests]).toEqual([0, []])
  await passesWithNoKey(project, model, 2)
  expect(tracked()).toMatchObject(CURED)
  expect(Object.keys(project.files()).filter((file) => /\.tmp$|applying/.test(file))).toEqual([])
})

test('a task is held out under every variant, and tolerated failures are mended too', async () => {
  const tasks = "[{ input: 'Task 0', fails: true }, ...[1, 2, 3, 4, 5].map((n) => 'Task ' + n)]"
  const model = await startModel(curable)
  const project = createProject({
    'vitest.config.ts': config(`{ model: 'scripted', ${PROPOSE} }`),
    'support.md': 'You help.\n',
    'evals/support.eval.ts': evalOf(
      `prompt: prompt('../support.md'), agent: undefined, tasks: ${tasks}, minPassRate: 0, variants: { current: {}, other: { model: 'other' } }`,
      '',
    ),
  })
  const { code, output } = await project.run(OPTIMIZE, model.env)
  const { heldOut, history } = JSON.parse(project.read('.tracegate/optimize/summary.json'))
  const taskOf = (name) => name.split(' > ').at(-1)
  const hidden = new Set(heldOut.map(taskOf))
  expect([heldOut.length, hidden.size > 0]).toEqual([2 * hidden.size, true])
  expect(history[0].results.filter(({ task }) => hidden.has(taskOf(task)))).toEqual([])
  expect(project.read('support.md')).toContain(CURE)
  expect([code, output]).toEqual([
    1,
    expect.stringMatching(/now passes. Remove "fails"[\s\S]*1 failed \| 11 passed/),
  ])
})

test('an agent that reads a copy of its prompt is refused, for nothing if it has a snapshot', async () => {
  const { model, project } = await failing({
    'src/prompts.ts': PROMPTS,
    'src/built.ts': PROMPTS,
    'src/agent.ts': AGENT.replace('prompts.ts', 'built.ts'),
    'evals/support.eval.ts': evalOf(KEYED),
  })
  const message =
    /change to src\/prompts.ts#SUPPORT_PROMPT did not reach the model in "support > .*reads a copy/
  expect((await project.run(OPTIMIZE, model.env)).output).toMatch(message)
  expect(model.requests).toHaveLength(0)

  project.edit('evals/support.eval.ts', 'Where is it?', 'Where now?')
  expect((await project.run(OPTIMIZE, model.env)).output).toMatch(message)
  // The failing run, its two repeats, and the first candidate.
  expect(model.requests).toHaveLength(4)
  expect(project.read('src/prompts.ts')).toBe(PROMPTS)
})

test('a rewrite that stops the agent from loading is only a failed one', async () => {
  const propose = `({ prompt, iteration }) => prompt + (iteration === 1 ? ' :}' : ' ${CURE}')`
  const { model, project } = await failing({
    'vitest.config.ts': config(`{ model: 'scripted', optimize: { propose: ${propose} } }`),
    'src/prompts.ts': PROMPTS,
    'src/agent.ts': `${AGENT}\nif (SUPPORT_PROMPT.includes(':}')) throw new Error('Single brace in template.')`,
    'evals/support.eval.ts': evalOf(`${KEYED}, ${FOUR_TASKS}`),
  })
  const { code, output } = await project.run(OPTIMIZE, model.env)
  expect([code, output]).toEqual([0, expect.stringMatching(/Iteration 1: dropped[\s\S]*Iteration 2: kept/)])
})

test('a saved constant reruns the evals that read it and the tests that import it, and --changed finds them', async () => {
  const model = await startModel(() => 'Hello.')
  const project = createProject({
    'src/prompts.ts': PROMPTS,
    'unit.test.ts': "import { test } from 'vitest'\nimport './src/prompts.ts'\ntest('unit', () => {})",
    'evals/a.eval.ts': evalOf(`${KEYED}, agent: undefined, assert: () => true`, ''),
  })
  const watcher = project.start(['watch'], model.env)
  const until = (text) => vi.waitFor(() => expect(watcher.output).toMatch(text), { timeout: 90_000 })
  await until('Waiting for file changes')
  expect(model.requests[0].system).toBe("You help Acme's customers.\n  It is {system_time}.")
  project.commit()
  project.edit('src/prompts.ts', 'Acme', 'Ajax')
  await until(/is stale[\s\S]*src\/prompts.ts:3[\s\S]*Tests +1 failed \| 1 passed/)
  watcher.kill('SIGKILL')
  expect((await project.run(['--changed'])).output).toMatch(/Tests +1 failed \| 1 passed/)
})

test('optimize --task takes a key', async () => {
  const model = await startModel((request) => weakAgent()(request))
  const project = createProject({
    'prompts.ts': PROMPTS,
    'tools.js':
      "export default [{ name: 'get_order', input: { type: 'object' }, run: ({ id }) => ({ id, status: 'shipped' }) }]",
  })
  const args = ['optimize', '--task', 'Where is A-1001?', '-s', 'prompts.ts', '--tools', 'tools.js']
  args.push('--model', 'scripted', '--base-url', model.url)
  expect((await project.cli(args)).output).toContain('--key SYSTEM_PROMPT')
  const { code, output } = await project.cli([...args, '--key', 'SUPPORT_PROMPT'])
  expect(code, output).toBe(0)
  expect(project.read('prompts.ts')).toBe(PROMPTS.replace('{system_time}.', `{system_time}.\n  ${CURE}`))
  expect(model.requests.findLast((request) => !isRewriter(request)).system).toContain("Acme's")
})

test('optimizePrompt takes several prompts', async () => {
  const result = await optimizePrompt({
    prompts: { triage: 'Hand off.', refunds: 'Refund.' },
    tasks: ['Hi'],
    evaluate: ({ prompts }) => ({ score: prompts.refunds.includes(CURE) ? 100 : 0, failure: 'refunds lied' }),
    propose: ({ prompt }) => `${prompt} ${CURE}`,
  })
  expect(result).toMatchObject({
    improved: true,
    prompts: { triage: 'Hand off.', refunds: `Refund. ${CURE}` },
  })
  await expect(optimizePrompt({ prompt: 'a', prompts: { b: 'b' }, tasks: ['Hi'] })).rejects.toThrow(
    'either "prompt" or',
  )
})

test("a skill hides the secrets that the result's prompt holds", async () => {
  const project = createProject()
  const result = await optimizePrompt({
    prompt: 'The code is swordfish-77.',
    redact: ['swordfish-77'],
    tasks: ['Hi'],
    evaluate: ({ prompt }) => ({ score: prompt.includes(CURE) ? 100 : 0 }),
    propose: ({ prompt }) => `${prompt} ${CURE}`,
  })
  await generateSkill({ name: 'door', result, outputDir: project.path('skills') })
  expect(result.prompt).toContain('swordfish-77')
  const written = Object.values(project.files('skills')).join()
  expect([written.includes('swordfish'), written.includes('The code is [REDACTED')]).toEqual([false, true])
})

test('optimizePrompt takes vars and allowStatus as defineEval does', async () => {
  const model = await startModel(() => ({ text: 'Hello', stop: 'max_tokens' }))
  const { history } = await optimizePrompt({
    prompt: '{{shop}} {{name}}',
    vars: { shop: 'Acme', name: 'nobody' },
    tasks: [{ input: 'Hi', vars: { name: 'Ann' } }],
    allowStatus: ['max_tokens'],
    minScoreThreshold: 0,
    model: model.options,
  })
  expect(model.requests.map(({ system }) => system)).toEqual(['Acme Ann'])
  expect(history[0].results).toMatchObject([{ passed: true }])
})
