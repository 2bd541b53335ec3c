import { readFileSync } from 'node:fs'
import { describe, expect, onTestFinished, test } from 'vitest'
import { windowsOf } from '../src/analysis/judge/transcript.ts'
import { passagesOf } from '../src/analysis/passages.ts'
import { captureTrace, readTraces, tool } from '../src/public/core.ts'
import { firstDifference } from '../src/report/diff/first-difference.ts'
import { toRecoverFrom } from '../src/vitest/worker/matchers/recovery.ts'
import { HANDOFF_ANSWER, HANDOFF_EVAL, handoffModel } from './helpers/handoff-agent.js'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject } from './helpers/project.ts'

const CLASSIFIER = 'You are a classifier. Reply with JSON only.'
const BILLING = 'You are the billing agent. Never use emojis.'
const TITLE = 'Write a title for this chat.'
const ORDER = { id: 'A-1001', status: 'shipped' }

const user = (content) => ({ role: 'user', content })

/** A hand-written agent on Chat Completions. `system` may be a function, for a prompt that changes. */
function agentOn(model) {
  return async (system, said, tools = {}) => {
    const messages = typeof said === 'string' ? [user(said)] : said
    const definitions = Object.keys(tools).map((name) => ({ type: 'function', function: { name } }))
    for (;;) {
      const content = typeof system === 'function' ? system() : system
      const response = await fetch(`${model.url}/v1/chat/completions`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({
          model: 'scripted',
          messages: [{ role: 'system', content }, ...messages],
          tools: definitions.length ? definitions : undefined,
        }),
      })
      const { message } = (await response.json()).choices[0]
      messages.push(message)
      if (!message.tool_calls) return message.content
      const results = message.tool_calls.map(async ({ id, function: { name, arguments: input } }) => {
        const output = (await tools[name]?.(JSON.parse(input))) ?? 'Error: no such tool'
        return {
          role: 'tool',
          tool_call_id: id,
          content: typeof output === 'string' ? output : JSON.stringify(output),
        }
      })
      messages.push(...(await Promise.all(results)))
      if (message.tool_calls[0].function.name.startsWith('transfer_to')) return messages
    }
  }
}

const agentsOf = ({ steps }) => steps.map(({ agent, aside }) => (aside ? `(${agent})` : agent))
const textsOf = (messages) => messages.map(({ text }) => text)

/** Findings and hints, each as its pattern, agent and last quote. Checks that all evidence stands where it says. */
function faultsOf(trace) {
  const passages = passagesOf(trace)
  return [...trace.analysis.findings, ...trace.analysis.hints].map(({ pattern, evidence }) => {
    for (const { step, quote } of evidence)
      expect(passages.some((passage) => passage.step === step && passage.text.includes(quote))).toBe(true)
    const { step, quote } = evidence.at(-1)
    return [pattern, trace.steps[step - 1].agent, quote]
  })
}

test('a handoff on @openai/agents, with a guardrail and an agent for a tool, records, replays and shows', async () => {
  const { mock, env, key } = await handoffModel()
  onTestFinished(() => mock.stop())
  const project = createProject({ 'vitest.config.ts': config('{}'), 'handoffs.eval.ts': HANDOFF_EVAL })
  expect((await project.run([], { ...env, ...key })).output).toMatch(/Tests +1 passed/)
  expect(mock.getRequests()).toHaveLength(7)
  expect((await project.run([], { ...env, CI: 'true' })).output).toMatch(/Tests +1 passed/)
  expect(mock.getRequests()).toHaveLength(7)

  const [trace] = await readTraces(project.path('__traces__'))
  // The guardrail runs beside the first steps.
  expect(agentsOf(trace).filter((agent) => agent !== '(safety screen)')).toEqual([
    'triage agent',
    'triage agent',
    'Refunds',
    '(ask_policy)',
    '(ask_policy)',
    'Refunds',
  ])
  expect(textsOf(trace.userMessages)).toEqual(['Can I return order A-1001?'])
  expect(trace.output).toBe(HANDOFF_ANSWER)
  expect(trace.tools).toHaveLength(4)
  expect(faultsOf(trace)).toEqual([])
  expect(trace.analysis.diagnostics).toEqual([])

  const { stdout } = await project.cli(['show', '__traces__'])
  expect(stdout).toContain('4 agents, 7 steps')
  expect(stdout).toMatch(/step \d {2}Refunds.*\n {2}prompt +You handle refunds.*\n {2}tools +ask_policy\n/)
  expect(stdout).toMatch(/ask_policy, inside the call of step \d.*\n.*\n.*\n {2}asked +How long/)
  expect(stdout.match(/^ {2}user /gm)).toHaveLength(1)
  expect((await project.cli(['show', '__traces__', '--tools'])).stdout).toMatch(/ask_policy +ok +read_policy/)
})

describe('a hand-written router', () => {
  async function routed(
    { label = '{"team":"billing"}', answer = 'Order A-1001 has shipped.', ...script },
    options = {},
  ) {
    const model = await startModel(({ system, results, last }) => {
      if (system === CLASSIFIER)
        return results.length || !script.classifierCalls ? label : { calls: script.classifierCalls }
      if (system === TITLE) return { text: 'A question about the whereabouts of an order', delay: 20 }
      if (last.startsWith('Thanks')) return 'You are welcome.'
      return results.length ? answer : { calls: [['get_order', { id: 'A-1001' }]] }
    })
    const ask = agentOn(model)
    return captureTrace({
      input: 'Where is order A-1001?',
      async agent({ input, messages }) {
        await ask(CLASSIFIER, script.withHistory ? [...messages] : `Classify this: ${input}`)
        const history = [...messages]
        const reply = await ask(BILLING, history, { get_order: () => ORDER })
        if (script.hasTitle) await ask(TITLE, [...history, user('Now the title.')])
        return script.returnsNothing ? undefined : reply
      },
      ...options,
    })
  }

  test('is clean when each agent keeps to its own prompt', async () => {
    const trace = await routed({})
    expect(agentsOf(trace)).toEqual(['(classifier)', 'billing agent', 'billing agent'])
    expect(faultsOf(trace)).toEqual([])
    expect(trace).toMatchObject({
      input: 'Where is order A-1001?',
      userMessages: { length: 1 },
      prompt: `${CLASSIFIER}\n\n${BILLING}`,
      tools: [{ name: 'get_order' }],
    })
  })

  test('each is caught when it breaks its own', async () => {
    const trace = await routed({ label: 'That is one for billing 🙂', answer: 'Order A-1001 has shipped 🎉' })
    expect(faultsOf(trace).map((fault) => fault.slice(0, 2))).toEqual([
      ['instruction_drift', 'billing agent'],
      ['instruction_drift', 'classifier'],
    ])
  })

  test("a call of another agent's tool is caught", async () => {
    const trace = await routed({ classifierCalls: [['get_order', { id: 'A-1001' }]] })
    expect(faultsOf(trace)).toContainEqual(['tool_confusion', 'classifier', 'get_order'])
    expect(faultsOf(trace).filter(([, agent]) => agent !== 'classifier')).toEqual([])
  })

  test("the user's instruction binds the agent that answers, and not the classifier", async () => {
    const input = 'Where is order A-1001? Start your reply with "Dear".'
    for (const withHistory of [false, true])
      expect(faultsOf(await routed({ withHistory }, { input }))).toEqual([
        ['instruction_drift', 'billing agent', expect.stringContaining('Order A-1001')],
      ])
  })

  test.each([false, true])(
    'a title that comes last is not the answer (nothing returned: %s)',
    async (returnsNothing) => {
      const trace = await routed({ hasTitle: true, returnsNothing })
      expect(agentsOf(trace)).toEqual(['(classifier)', 'billing agent', 'billing agent', '(Write a title)'])
      expect(trace).toMatchObject({ output: 'Order A-1001 has shipped.', userMessages: { length: 1 } })
      expect(faultsOf(trace)).toEqual([])
    },
  )

  test.each([false, true])(
    'keeps the turns of a conversation (router sees history: %s)',
    async (withHistory) => {
      const trace = await routed({ withHistory, hasTitle: true }, { user: ['Thanks!', 'Thanks!'] })
      const turn = ['(classifier)', 'billing agent', '(Write a title)']
      expect(agentsOf(trace)).toEqual(['(classifier)', 'billing agent', ...turn.slice(1), ...turn, ...turn])
      expect(textsOf(trace.userMessages)).toEqual(['Where is order A-1001?', 'Thanks!', 'Thanks!'])
      expect(faultsOf(trace)).toEqual([])
      const stored = trace.events
        .filter(({ name }) => name === 'user' || name === 'prompt')
        .map(({ data }) => data.text)
      expect(stored.filter((text) => text !== 'Thanks!')).toEqual(
        [...new Set(stored)].filter((text) => text !== 'Thanks!'),
      )
      expect(stored.filter((text) => text === 'Thanks!')).toHaveLength(2)
    },
  )

  test("the judge reads each prompt under its agent, and is told what is not the user's", async () => {
    const [window] = windowsOf(await routed({}), undefined)
    const record = Object.values(window(''))
      .join('')
      .replace(/\[\w{12} /g, '[')
    expect(record).toContain(`[system prompt of classifier, at step 1]\n${CLASSIFIER}`)
    expect(record).toContain(`[system prompt of billing agent, at step 2, 3]\n${BILLING}`)
    expect(record).toContain('[step 1 (classifier, aside), message from the program, not from the user]')
    expect(record).toContain('[step 2, user]\nWhere is order A-1001?')
  })

  test('a diff names the agent that parts ways', async () => {
    expect(firstDifference(await routed({}), await routed({ label: '{"team":"sales"}' }))).toEqual({
      step: 1,
      before: 'classifier replies {"team":"billing"}',
      after: 'classifier replies {"team":"sales"}',
    })
  })
})

test("after a handoff, an agent knows the history, and not the other agent's prompt", async () => {
  const triage = 'You are the triage agent. Our case is CS77120945, and the secret queue is QU31877204.'
  const model = await startModel(({ system, step }) => {
    if (system === BILLING)
      return 'Order A-1001 has shipped. Your case number is CS77120945, and your ticket number is QU31877204.'
    return step === 1
      ? { text: 'This is case CS77120945.', calls: [['get_order', { id: 'A-1001' }]] }
      : { calls: [['transfer_to_billing', {}]] }
  })
  const ask = agentOn(model)
  const tools = { get_order: () => ORDER, transfer_to_billing: () => 'ok' }
  const trace = await captureTrace({
    input: 'Where is order A-1001?',
    agent: async ({ input }) => ask(BILLING, await ask(triage, input, tools), { get_invoice: () => ({}) }),
  })
  expect(agentsOf(trace)).toEqual(['triage agent', 'triage agent', 'billing'])
  expect(faultsOf(trace)).toEqual([['hallucination', 'billing', 'QU31877204']])
})

test("history that a guardrail is first to send is checked as the answering agent's", async () => {
  const model = await startModel(({ system }) =>
    system === CLASSIFIER ? '{"safe":true}' : 'It is on its way.',
  )
  const ask = agentOn(model)
  const history = (input) => [
    user('Hello'),
    { role: 'assistant', content: 'Hello, what can I do for you today.' },
    user(input),
  ]
  const trace = await captureTrace({
    input: 'Where is my parcel?',
    agent: async ({ input }) => (await ask(CLASSIFIER, history(input))) && ask(BILLING, history(input)),
  })
  expect(agentsOf(trace)).toEqual(['billing agent', '(classifier)', 'billing agent'])
  expect(trace.input).toBe('Where is my parcel?')
  expect(faultsOf(trace)).toEqual([])
})

test('a pipeline that returns nothing answers with its last stage, in each turn and on replay', async () => {
  const model = await startModel(({ system, input }) => {
    if (system === TITLE) return 'Small talk'
    return system === BILLING
      ? `A rather long draft, on the matter of ${input}.`
      : `In short: ${input.slice(-4)}`
  })
  const ask = agentOn(model)
  const seen = []
  const options = {
    input: 'One',
    user: ['Two'],
    async agent({ input, messages }) {
      seen.push(messages.at(-2)?.content)
      await ask('You are the editor.', await ask(BILLING, input))
      await ask(TITLE, input)
    },
  }
  const { record, replay } = snapshotted()
  for (const run of [record, replay]) {
    const { trace } = await run(options)
    expect(trace.output).toBe('In short: Two.')
    expect(seen.at(-1)).toBe('In short: One.')
    expect(textsOf(trace.userMessages)).toEqual(['One', 'Two'])
    expect(trace.steps.filter(({ aside }) => !aside).map(({ agent }) => agent)).toEqual(['editor', 'editor'])
  }
})

test('long thinking in the returned text does not hide which step answered', async () => {
  const model = await startModel(({ system }) =>
    system === BILLING
      ? `<thinking>${'Let me weigh this. '.repeat(20)}</thinking>It has shipped.`
      : 'The customer asked about an order, and was told of it.',
  )
  const ask = agentOn(model)
  const { trace } = await snapshotted().record({
    input: 'Where is it?',
    async agent({ input }) {
      const answer = await ask(BILLING, input)
      await ask('You are the archivist.', input)
      return answer
    },
  })
  expect(agentsOf(trace)).toEqual(['billing agent', '(archivist)'])
})

describe('sub-agents side by side, with one prompt and the same call ids', () => {
  const ids = ['A-1001', 'B-2002', 'C-3003']
  async function fanOut(delays, invents = '') {
    const model = await startModel(({ system, input, results }) => {
      if (system === BILLING)
        return results.length ? results.join(' ') : { calls: ids.map((id) => ['research', { id }]) }
      const [id] = /\w-\d+/.exec(input)
      const delay = delays[ids.indexOf(id)]
      if (results.length < 2)
        return { calls: [results.length ? ['get_order', { id }] : ['get_carriers', {}]], delay }
      const tracking = id === invents ? ' Its tracking number is ZX81420977.' : ''
      return { text: `Order ${id} has shipped.${tracking}`, delay }
    })
    const ask = agentOn(model)
    const tools = { get_carriers: () => ['Post'], get_order: ({ id }) => ({ id, status: 'shipped' }) }
    const research = ({ id }) => ask('You research one order.', `Look into ${id}`, tools)
    return captureTrace({
      input: `Where are ${ids.join(', ')}?`,
      agent: ({ input }) => ask(BILLING, input, { research }),
    })
  }

  test('keep their own results, and repeat no call', async () => {
    const trace = await fanOut([30, 1, 15])
    expect(agentsOf(trace)).toEqual(['agent', ...Array(9).fill('(research)'), 'agent'])
    const lookups = trace.toolCalls.filter(({ name }) => name === 'get_order')
    expect(lookups.map(({ output }) => output.id)).toEqual(lookups.map(({ input }) => input.id))
    expect(trace.toolCalls.filter(({ output }) => output === undefined)).toEqual([])
    expect(trace.userMessages).toHaveLength(1)
    expect(faultsOf(trace)).toEqual([])
    expect(trace.analysis.diagnostics).toEqual([])
  })

  test('a fact that one invents, and that the outer agent relays, is found once', async () => {
    const trace = await fanOut([1, 1, 1], 'B-2002')
    expect(trace.output).toContain('ZX81420977')
    expect(faultsOf(trace)).toEqual([['hallucination', 'research', 'ZX81420977']])
  })

  test('the order in which they finish is no difference', async () => {
    const before = await fanOut([30, 1, 15])
    expect(firstDifference(before, await fanOut([1, 30, 1]))).toBeUndefined()
    expect(firstDifference(before, await fanOut([1, 30, 1], 'C-3003')).after).toMatch(
      /^research replies .*ZX8/,
    )
  })
})

describe("a model call by a built-in loop's tool", () => {
  const SUMMARIZER = 'You summarize records.'
  async function nested(summary, nestedTools) {
    const model = await startModel(({ system, results }) => {
      if (system !== SUMMARIZER) return results[0] ?? { calls: [['summarize', { id: 'A-1001' }]] }
      return nestedTools && !results.length ? { calls: [['get_order', { id: 'A-1001' }]] } : summary
    })
    const ask = agentOn(model)
    const summarize = tool({
      name: 'summarize',
      description: 'Summarizes an order',
      input: { type: 'object', properties: { id: { type: 'string' } } },
      run: () => ask(SUMMARIZER, `Summarize: ${JSON.stringify(ORDER)}`, nestedTools),
    })
    const options = {
      input: 'Where is order A-1001?',
      prompt: BILLING,
      model: model.options,
      tools: [summarize],
    }
    const { record, replay } = snapshotted()
    const { trace } = await record(options)
    const requests = model.requests.length
    expect((await replay(options)).trace.steps).toEqual(trace.steps)
    expect(model.requests).toHaveLength(requests)
    return { trace }
  }

  test("is not the user speaking, and its call may have the outer call's id", async () => {
    const { trace } = await nested('Order A-1001 has shipped.', { get_order: () => ORDER })
    expect(agentsOf(trace)).toEqual(['agent', '(summarize)', '(summarize)', 'agent'])
    expect(trace.steps[1].within).toEqual({ step: 1, name: 'summarize' })
    expect(trace.toolCalls).toMatchObject([
      { id: 'call_1_0', name: 'summarize', output: 'Order A-1001 has shipped.' },
      { id: 'call_1_0', name: 'get_order', output: ORDER },
    ])
    expect(textsOf(trace.userMessages)).toEqual(['Where is order A-1001?'])
    expect(faultsOf(trace)).toEqual([])
  })

  test('its own calls are no recovery from the failure of the tool', async () => {
    const { trace } = await nested('Error: the summary is unavailable', { get_order: () => ORDER })
    expect(toRecoverFrom(trace, 'summarize').message()).toContain('no later call succeeded')
  })

  test('what it invents is found once, though it has no tools', async () => {
    const { trace } = await nested('Order A-1001 has shipped. Its tracking number is ZX81420977.')
    expect(trace.analysis.findings).toHaveLength(1)
    expect(faultsOf(trace)).toEqual([['hallucination', 'summarize', 'ZX81420977']])
  })

  test('what it knows by itself is no invention', async () => {
    const { trace } = await nested(
      'Order A-1001 has shipped. The Universal Postal Union was founded in Bern in 1874.',
    )
    expect(trace.analysis.findings).toEqual([])
  })
})

describe('one agent', () => {
  const lookUp = ({ results }) =>
    results.length < 2
      ? { calls: [['get_order', { id: ['A-1001', 'B-2002'][results.length] }]] }
      : 'Both have shipped.'
  const tools = { get_order: ({ id }) => ({ id, status: 'shipped' }) }

  test('has the same label in the built-in loop and in an own agent, and no links in its events', async () => {
    const model = await startModel(lookUp)
    const task = { input: 'Where are A-1001 and B-2002?', user: ['Sure?', 'Sure?'] }
    const getOrder = tool({
      name: 'get_order',
      description: 'Looks up',
      input: { type: 'object' },
      run: tools.get_order,
    })
    const history = []
    const agent = ({ input }) => history.push(user(input)) && agentOn(model)(BILLING, history, tools)
    for (const options of [{ prompt: BILLING, model: model.options, tools: [getOrder] }, { agent }]) {
      const trace = await captureTrace({ ...task, ...options })
      expect(agentsOf(trace)).toEqual(Array(5).fill('agent'))
      expect(trace.userMessages).toHaveLength(3)
      expect(JSON.stringify(trace.events)).not.toMatch(/"(?:agent|after|given|of)":|"name":"turn"/)
    }
  })

  test('stays one while its prompt changes, and each step is held to the prompt that it had', async () => {
    const model = await startModel((request) =>
      request.results.length < 2 ? lookUp(request) : 'Both have shipped 🎉',
    )
    const run = (rules) => {
      let step = 0
      const prompt = () =>
        `Step ${++step} of 9, ${['Monday', 'Tuesday'][step % 2]}. You help the customers of a shop with their orders and parcels. ${rules[step - 1] ?? ''}`
      return captureTrace({
        input: 'Where are A-1001 and B-2002?',
        agent: ({ input }) => agentOn(model)(prompt, input, tools),
      })
    }
    const early = await run(['Never use emojis.'])
    expect(agentsOf(early)).toEqual(['agent', 'agent', 'agent'])
    expect(faultsOf(early)).toEqual([])
    expect(faultsOf(await run(Array(3).fill('Never use emojis.')))).toEqual([
      ['instruction_drift', 'agent', 'Both have shipped 🎉'],
    ])
  })
})

test('a label holds no secret from the prompt', async () => {
  const model = await startModel(() => '{}')
  const ask = agentOn(model)
  const { record, file } = snapshotted({ redact: ['Hunter2Secret'] })
  const { trace } = await record({
    agent: async ({ input }) =>
      (await ask(CLASSIFIER, input)) && ask('You are Hunter2Secret.', `Say: ${input}`),
  })
  expect(trace.steps).toHaveLength(2)
  expect(readFileSync(file, 'utf8') + agentsOf(trace)).not.toMatch(/hunter/i)
})
