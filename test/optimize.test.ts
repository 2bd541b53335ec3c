import { readFileSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { httpError, startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers, REPO } from './helpers/project.ts'
import { recordedProject } from './helpers/recorded-project.ts'
import {
  CURE,
  isRewriter,
  ONLY_REWRITES,
  supportProject,
  supportScript,
  weakAgent,
} from './helpers/support-agent.js'

keepWorkers()

const OPTIMIZE = ['--', '--optimize']
const PROMPT = 'prompts/support.md'
const EVAL = 'evals/support.eval.ts'

const WEAK = weakAgent()

async function failing({ script = WEAK, plugin = ONLY_REWRITES, options = '', files = {} } = {}) {
  const all = { 'vitest.config.ts': config(plugin), ...supportProject(options), ...files }
  const { model, project } = await recordedProject(all, script, 1)
  const tracked = () =>
    Object.fromEntries(Object.entries(project.files()).filter(([file]) => !file.startsWith('.tracegate')))
  return { model, project, tracked, before: tracked() }
}

test('takes a failing eval to one that passes in CI with the server off', async () => {
  const { model, project, before } = await failing({
    plugin: "{ model: 'scripted' }",
    files: {
      ...supportProject('', { withZod: true }),
      [PROMPT]: '\uFEFFYou help with orders.\r\nLook them up.\r\n',
    },
  })
  project.commit()
  const promptsOnDisk = new Set()
  model.script = (request) => promptsOnDisk.add(project.read(PROMPT)) && weakAgent()(request)
  const { code, output } = await project.run([...OPTIMIZE, '--generate-skill'], { ...model.env, CI: 'true' })
  expect(code, output).toBe(0)
  expect(output).toMatch(
    /Planned: up to \d+ runs[\s\S]*calls[\s\S]*Iteration +Parent +Passed +Score[\s\S]*Result: improved[\s\S]*\+ Never invent details\./,
  )
  expect(project.read(PROMPT)).toBe(`${before[PROMPT]}${CURE}\r\n`)
  expect([...promptsOnDisk]).toEqual([before[PROMPT]])
  expect(model.requests.find(isRewriter).input).toMatch(
    /Failed check: Expected no hallucination[\s\S]*Evidence: "ZX81420977"/,
  )

  expect(
    project
      .git('status', '--short')
      .trim()
      .split('\n')
      .map((line) => line.trim().slice(0, 10)),
  ).toEqual(['M evals/__', 'M evals/__', 'M prompts/', '?? skills/'])
  expect(
    Object.keys(project.files('.tracegate/optimize')).map((file) =>
      file.replace(/.*optimize\/|support-agent.*/g, ''),
    ),
  ).toEqual(
    expect.arrayContaining([
      'summary.json',
      'final_prompt.txt',
      'iteration_0/traces/',
      'iteration_1/analysis.json',
      'iteration_1/optimization.json',
    ]),
  )
  model.close()
  expect((await project.run([], { CI: 'true' })).code).toBe(0)

  expect(
    (
      await project.cli([
        'generate-skill',
        'orders',
        '--artifacts-dir',
        '.tracegate/optimize',
        '--title',
        'Order help',
        '-o',
        'out',
      ])
    ).code,
  ).toBe(0)
  expect(project.read('out/orders/SKILL.md')).toMatch(
    /^---\nname: "?orders"?\ndescription: .+\n---\n\n# Order help[\s\S]*\*\*hallucination\*\*[\s\S]*Forbid invention/,
  )
  expect(
    Object.keys(project.files('skills/support-prompt/references')).map((file) => file.split('/').at(-1)),
  ).toEqual(['optimization_summary.json', 'optimized_prompt.txt', 'patterns_found.json'])
  expect((await project.cli(['generate-skill', 'Bad Name'])).output).toContain('as in "bad-name"')
})

test('changes nothing when the rewrite does nothing, or in a dry run', async () => {
  const { model, project, tracked, before } = await failing({
    script: weakAgent('Be nice.'),
    plugin: "{ model: 'scripted' }",
  })
  const useless = await project.run([], { ...model.env, TRACEGATE_OPTIMIZE: '1' })
  expect([useless.code, tracked()]).toEqual([1, before])
  expect(useless.output).toContain('no reliable improvement')

  model.script = weakAgent()
  const everything = project.files()
  const dry = await project.cli(['--optimize', 'support', '--dry-run'], model.env)
  expect([dry.code, project.files()]).toEqual([1, everything])
  expect(dry.output).toContain(`+ ${CURE}`)
})

describe('a test that a filter left out', () => {
  const other = supportProject("tasks: ['Where is order C-3?'],")[EVAL]
  const fine = (request) =>
    request.input.includes('C-3') && !isRewriter(request) ? supportScript(request) : weakAgent()(request)

  test('gets its new snapshot too, and is never shown to the rewriter', async () => {
    const { model, project } = await failing({ script: fine, files: { 'evals/other.eval.ts': other } })
    expect((await project.run(['support', '-t', 'second', ...OPTIMIZE], model.env)).code).toBe(0)
    expect(model.requests.find(isRewriter).input).not.toMatch(/C-3|A-1001/)
    expect((await project.run([], { CI: 'true' })).output).toMatch(/Tests +3 passed/)
  })

  test('must not break', async () => {
    const script = (request) =>
      request.input.includes('C-3') && request.system.includes(CURE) ? 'I cannot say.' : fine(request)
    const { model, project, tracked, before } = await failing({
      script,
      files: { 'evals/other.eval.ts': other },
    })
    const { code, output } = await project.run(['support', ...OPTIMIZE], model.env)
    expect([code, tracked()]).toEqual([1, before])
    expect(output).toMatch(/no reliable improvement.*order C-3\?" got worse/)
  })
})

test('a held-out task that a rewrite breaks joins the search, and the suite ends green', async () => {
  const REPAIR = 'Always answer.'
  const script = (request) => {
    if (isRewriter(request))
      return request.input.includes('I cannot say.')
        ? `<prompt>You help with orders.\n${CURE}\n${REPAIR}</prompt>`
        : WEAK(request)
    if (!request.input.includes('C-3')) return WEAK(request)
    return request.system.includes(CURE) && !request.system.includes(REPAIR)
      ? 'I cannot say.'
      : supportScript(request)
  }
  const options = "tasks: ['Where is order A-1001?', { input: 'Where is order C-3?', holdout: true }],"
  const { model, project } = await failing({ script, options })
  const { code, output } = await project.run(OPTIMIZE, model.env)
  expect(code, output).toBe(0)
  expect(output).toMatch(/C-3\?" went from \d+ of \d+ passing to 0 of[\s\S]*C-3\? \(no longer held out\)/)
  expect(project.read(PROMPT)).toContain(REPAIR)
})

test('handles several prompt files in one run', async () => {
  const files = {
    'prompts/other.md': 'You are other.\n',
    'evals/other.eval.ts': supportProject()[EVAL].replace('support.md', 'other.md'),
  }
  const { model, project } = await failing({ files })
  expect((await project.run(OPTIMIZE, model.env)).code).toBe(0)
  for (const file of [PROMPT, 'prompts/other.md']) expect(project.read(file)).toContain(CURE)
})

test('after a kill, a spent budget or an outage, it resumes without paying again', async () => {
  const plugin = "{ model: { id: 'scripted', maxRetries: 0 }, concurrency: 1 }"
  const whole = await failing({ plugin })
  await whole.project.run(OPTIMIZE, whole.model.env)

  const { model, project, tracked, before } = await failing({ plugin })
  const killed = project.start(['run', ...OPTIMIZE], model.env)
  await vi.waitFor(() => expect(killed.output).toContain('confirmation:'), { timeout: 60_000, interval: 5 })
  killed.kill('SIGKILL')
  await killed.done
  expect((await project.run([...OPTIMIZE, '--max-calls', '4'], model.env)).output).toContain(
    'the budget was too small',
  )
  model.script = () => httpError(503, 'Down')
  const outage = await project.run(OPTIMIZE, model.env)
  expect(outage.output).toContain('has an outage')
  expect([outage.code, tracked()]).toEqual([1, before])

  model.script = weakAgent()
  expect((await project.run(OPTIMIZE, model.env)).code).toBe(0)
  expect(model.requests.filter(isRewriter)).toHaveLength(1)
  // At most the run that was killed, and the two requests of the outage.
  expect(model.requests.length - whole.model.requests.length).toBeLessThanOrEqual(4)
})

test('leaves a prompt that was edited meanwhile', async () => {
  const { model, project, before } = await failing()
  model.script = (request) => {
    if (isRewriter(request)) project.write({ [PROMPT]: 'Mine.\n' })
    return weakAgent()(request)
  }
  const { code, output } = await project.run(OPTIMIZE, model.env)
  expect(output).toContain('was edited during the optimization')
  expect([code, project.read(PROMPT)]).toEqual([1, 'Mine.\n'])
  expect(before).toMatchObject(project.snapshots())
})

test('refuses what it cannot do, before it spends', async () => {
  const { model, project } = await failing({ options: "prompt: 'An inline prompt.'," })
  for (const [args, env, message] of [
    [['run', ...OPTIMIZE], {}, "load it with prompt: prompt('./my-prompt.md')"],
    [['watch', ...OPTIMIZE], {}, 'does not run in watch mode'],
    [['run', ...OPTIMIZE, 'support'], {}, 'Put filters before it'],
    [['run', '--', '--dry-run'], {}, 'goes only with --optimize'],
    [['run', '--', '--optimise'], {}, 'Did you mean "--optimize"?'],
    [['run', ...OPTIMIZE], { TRACEGATE_MODE: 'replay' }, 'TRACEGATE_MODE=replay forbids'],
  ]) {
    const { code, output } = await project.start(args, { ...model.env, ...env }).done
    expect([code, output]).toEqual([1, expect.stringContaining(message)])
  }
  expect(model.requests).toHaveLength(0)
})

test('works on the AI SDK example, and notices an agent that ignores its prompt', async () => {
  const model = await startModel((request) => {
    if (isRewriter(request)) return weakAgent()(request)
    if (!request.results.length)
      return { calls: [['check_stock', { product: /kettle|toaster/.exec(request.input)[0] }]] }
    return request.system.includes(CURE) ? `There are ${JSON.parse(request.results[0]).units}.` : 'Plenty.'
  })
  const example = [
    'evals/ai-sdk.eval.ts',
    'evals/agents/stock-agent.ts',
    'fixtures/prompts/stock.md',
    'fixtures/data/stock.csv',
  ]
  const project = createProject({
    ...Object.fromEntries(example.map((file) => [file, readFileSync(`${REPO}/${file}`, 'utf8')])),
    'vitest.config.ts': config(ONLY_REWRITES),
  })
  const env = { ...model.env, STOCK_AGENT_URL: `${model.url}/v1` }

  project.edit(example[0], '(prompt, input)', "('My own prompt', input)")
  expect((await project.run(OPTIMIZE, env)).output).toContain('did not reach the model')
  project.edit(example[0], "('My own prompt', input)", '(prompt, input)')
  const { code, output } = await project.run(OPTIMIZE, env)
  expect(code, output).toBe(0)
  expect(project.read('fixtures/prompts/stock.md')).toContain(CURE)
})

test('capture and optimize --task need no eval file', async () => {
  const model = await startModel(weakAgent())
  const project = createProject({
    'prompt.md': 'You help with orders.\n',
    'tools.js':
      "export default [{ name: 'get_order', input: { type: 'object' }, run: ({ id }) => ({ id, status: 'shipped' }) }]",
  })
  const agent = ['-s', 'prompt.md', '--tools', 'tools.js', '--model', 'scripted', '--base-url', model.url]
  expect((await project.cli(['capture', 'Where is A-1001?', ...agent, '-o', 'run.jsonl'])).code).toBe(0)
  expect(JSON.parse((await project.cli(['analyze', 'run.jsonl', '--json'])).stdout).findings).toMatchObject([
    { pattern: 'hallucination' },
  ])

  const { code, output } = await project.cli(['optimize', '--task', 'Where is A-1001?', ...agent])
  expect(code, output).toBe(0)
  expect(project.read('prompt.md')).toBe(`You help with orders.\n${CURE}\n`)
})

test('a fault that hides behind another is fixed, since the rewriter sees what its rewrites did', async () => {
  const wanted = { givenName: 'Ann', familyName: 'Lee', townOfResidence: 'Oslo' }
  const model = await startModel((request) => {
    const { system, input } = request
    if (!isRewriter(request)) {
      const json = JSON.stringify(system.includes('townOfResidence') ? wanted : { name: 'Ann Lee' })
      return system.includes('No fence') ? json : `\`\`\`\n${json}\n\`\`\``
    }
    const tries = model.requests.filter(isRewriter).length
    const keys = tries > 2 && input.includes('townOfResidence') ? Object.keys(wanted).join() : tries
    return `<prompt>Reply in JSON. No fence. Keys: ${keys}</prompt>`
  })
  const project = createProject({
    'prompt.md': 'Reply in JSON.',
    'a.eval.ts': `import { defineEval, prompt } from 'tracegate'
      import { expect } from 'vitest'
      defineEval('contacts', {
        prompt: prompt('./prompt.md'),
        tasks: ['Who?'],
        assert: ({ trace }) => expect(JSON.parse(trace.output)).toEqual(${JSON.stringify(wanted)}),
      })`,
  })
  const { code, output } = await project.run(['--', '--optimize'], model.env)
  expect(code, output).toBe(0)
})
