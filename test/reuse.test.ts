import { randomUUID } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { tool } from '../src/public/core.ts'
import { askerOf, startServer } from './helpers/http-server.ts'
import { snapshotted } from './helpers/in-process.ts'
import { httpError, startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { isJudge, verdict } from './helpers/scripted-judge.js'

keepWorkers()

/** Calls "first" and "second", and then answers with their results. */
function twoSteps(request) {
  if (isJudge(request)) return verdict(100)
  const name = ['first', 'second'][request.results.length]
  return name
    ? { thinking: `Now I need what ${name} has to say.`, calls: [[name, {}]] }
    : request.results.join(' ')
}
const toolsWith = (first, second, more) => [
  tool({ name: 'first', run: first, ...more }),
  tool({ name: 'second', run: second }),
]

async function recorded(script, optionsFor, settings) {
  const model = await startModel(script)
  const snapshot = snapshotted(settings)
  const options = (...given) => ({ model: model.options, ...optionsFor(model, ...given) })
  const first = await snapshot.record(options())
  await snapshot.check(options())
  const requests = model.requests.splice(0)
  async function update(...given) {
    const run = await snapshot.update(options(...given))
    const paid = model.requests.splice(0)
    await snapshot.check(options(...given))
    expect((await snapshot.replay(options(...given))).trace.output).toBe(run.trace.output)
    return { ...run, paid }
  }
  return { model, snapshot, options, first, requests, update }
}

describe('the built-in loop', () => {
  const late = (_, result = 'old') => ({
    tools: toolsWith(
      () => 'one',
      () => result,
    ),
  })

  test.for(['anthropic', 'openai'])(
    'on %s, pays only after a changed result, and sends what a whole run would',
    async (api) => {
      const optionsFor = (model, result) => ({ ...late(model, result), model: { ...model.options, api } })
      const { model, snapshot, options, update } = await recorded(twoSteps, optionsFor)
      const { paid, reused, trace } = await update('new')
      expect(reused.calls).toBe(2)
      expect(trace.usage.calls).toBe(3)
      await snapshot.record(options('new'))
      expect(model.requests).toHaveLength(3)
      expect(paid.map(({ body }) => body)).toEqual([model.requests[2].body])
    },
  )

  test("on OpenAI Responses, a reused reply's encrypted reasoning goes back too", async () => {
    const server = await startServer(({ body: { input } }) => {
      const step = input.filter(({ type }) => type === 'function_call_output').length
      const name = ['first', 'second'][step]
      const item = name
        ? { type: 'function_call', id: `fc_${step}`, call_id: `call_${step}`, name, arguments: '{}' }
        : {
            type: 'message',
            id: 'msg_1',
            role: 'assistant',
            content: [{ type: 'output_text', text: 'Done.' }],
          }
      const reasoning = {
        type: 'reasoning',
        id: `rs_${step}`,
        summary: [],
        encrypted_content: `gAAAAB${'x7Q_'.repeat(30)}${step}`,
      }
      return { status: 'completed', output: [reasoning, item], usage: { input_tokens: 9, output_tokens: 9 } }
    })
    const snapshot = snapshotted()
    const options = (result) => ({
      ...late(null, result),
      model: { id: 'scripted', api: 'openai-responses', baseURL: server.url },
    })
    await snapshot.record(options('old'))
    await snapshot.update(options('new'))
    await snapshot.record(options('new'))
    expect(server.requests).toHaveLength(7)
    expect(server.requests[3].body).toEqual(server.requests[6].body)
  })

  test('a reused step keeps its time and its cost', async () => {
    const slow = (request) => (request.step === 1 ? { ...twoSteps(request), delay: 80 } : twoSteps(request))
    const prices = { scripted: { input: 1000, output: 1000 } }
    const { first, update } = await recorded(slow, late, { prices })
    const { trace, reused } = await update('new')
    expect(trace.steps[0].ms).toBe(first.trace.steps[0].ms)
    expect(trace.ms).toBeGreaterThanOrEqual(80)
    expect(trace.usage.usd).toBe(first.trace.usage.usd)
    expect(reused.usd).toBeCloseTo(0.24)
  })

  test('does not go on from thinking whose signature was never stored', async () => {
    const { snapshot, update } = await recorded(twoSteps, late)
    const lines = readFileSync(snapshot.file, 'utf8').trim().split('\n')
    const without = (line) =>
      JSON.stringify(JSON.parse(line), (key, value) => (key === 'echo' ? undefined : value))
    writeFileSync(snapshot.file, lines.map(without).join('\n'))
    expect((await update('new')).paid).toHaveLength(3)
  })

  test('a side effect happens once, and only if the snapshot is stale', async () => {
    let sent = 0
    const optionsFor = (_, result = 'old') => ({
      setup: () => ({ mails: [] }),
      tools: toolsWith(
        (_, { state }) => state.mails.push(++sent) && 'sent',
        (_, { state }) => `${result} ${state.mails.length}`,
        { sideEffects: true },
      ),
    })
    const { update } = await recorded(twoSteps, optionsFor)
    expect((await update()).paid).toEqual([])
    expect(sent).toBe(1)
    const { paid, state } = await update('new')
    expect([paid.length, sent, state.mails]).toEqual([1, 2, [2]])
  })

  test('a reused call gets the new id, and the run keeps its now()', async () => {
    const script = ({ results }) =>
      results.length > 1
        ? results[1]
        : { calls: [results.length ? ['second', { id: results[0] }] : ['first', {}]] }
    const optionsFor = (_, word = 'old') => ({
      prompt: 'It is {{now}}.',
      vars: ({ now }) => ({ now: now().toISOString() }),
      setup: () => ({ id: randomUUID() }),
      tools: [
        tool({ name: 'first', run: (_, { state }) => state.id }),
        tool({
          name: 'second',
          input: { type: 'object' },
          run: ({ id }, { state }) => (id === state.id ? word : 'Error: no such id'),
        }),
      ],
    })
    const { paid, trace, state } = await (await recorded(script, optionsFor)).update('new')
    expect(trace.output).toBe('new')
    expect(paid).toHaveLength(1)
    expect(JSON.stringify(paid[0].body).split(state.id)).toHaveLength(3)
  })

  test('signed thinking goes back as it came, though it names an old id', async () => {
    const script = ({ results: [id], step }) =>
      step > 2 ? 'Done.' : { thinking: `I have the id ${id} now.`, calls: [[id ? 'second' : 'first', {}]] }
    const { requests, update } = await recorded(script, (_, word = 'old') => ({
      tools: toolsWith(
        () => randomUUID(),
        () => word,
      ),
    }))
    const thinkingIn = ({ body }) => body.messages[3].content[0]
    expect((await update('new')).paid.map(thinkingIn)).toEqual([thinkingIn(requests[2])])
  })

  test('the model gets secrets back, and a new entry of "redact" costs nothing', async () => {
    const redact = ['open-sesame']
    const script = ({ results }) =>
      results.length > 1
        ? 'Done.'
        : { text: `I have ${results[0]}.`, calls: [[results.length ? 'second' : 'first', {}]] }
    const optionsFor = (_, result = 'old') => ({
      tools: toolsWith(
        () => 'open-sesame for ann@example.com',
        () => result,
      ),
    })
    const { snapshot, update } = await recorded(script, optionsFor, { redact })
    const { paid } = await update('new')
    expect(paid).toHaveLength(1)
    expect(JSON.stringify(paid[0].body)).toContain('I have open-sesame for')
    redact.unshift(/\w+@example\.com/)
    expect((await update('new')).paid).toEqual([])
    expect(readFileSync(snapshot.file, 'utf8')).not.toMatch(/sesame|ann@/)
  })

  test('the simulated user is asked again only once what it reads has changed', async () => {
    const script = ({ system, input, step }) => {
      if (!system.includes('You play')) return step === 3 ? system : 'Go on.'
      return input.split('Assistant:').length > 3 ? '[DONE]' : 'More.'
    }
    const { requests, update } = await recorded(script, (_, prompt = 'Old.', goal = 'Talk') => ({
      prompt,
      user: { goal },
    }))
    const users = (paid) => paid.filter(({ system }) => system.includes('You play')).length
    expect([requests.length, users(requests)]).toEqual([6, 3])
    const { paid } = await update('New.')
    expect([paid.length, users(paid)]).toEqual([4, 1])
    const again = (await update('New.', 'Chat')).paid
    expect([again.length, users(again)]).toEqual([3, 3])
  })

  test('the judge is asked again only if the run that it reads has changed', async () => {
    const optionsFor = (model, faults, result) => ({ ...late(model, result), judge: model.options, faults })
    const { update } = await recorded(twoSteps, optionsFor)
    const unfired = [{ tool: 'first', call: 5, error: 'down' }]
    expect((await update(unfired)).paid).toEqual([])
    expect((await update(unfired, 'new')).paid.map(isJudge)).toEqual([false, true])
  })
})

describe("the user's own agent", () => {
  test('sends a write again, and reads again only from a host that it writes to', async () => {
    const shop = await startServer(({ method, count }) => (method === 'POST' ? 'made' : count > 1 && 'stock'))
    const weather = await startServer(({ count }) => count)
    const http = { record: [shop.host, 'localhost'] }
    const optionsFor = (model, word = 'old') => ({
      async agent() {
        const ask = askerOf(model)
        await ask(await (await fetch(weather.url.replace('127.0.0.1', 'localhost'))).text())
        await ask(await (await fetch(shop.url, { method: 'POST' })).text())
        return ask(`${await (await fetch(shop.url)).text()} ${word}`)
      },
    })
    const { update } = await recorded(() => 'Fine.', optionsFor, { http })
    expect((await update('new')).paid.map(({ input }) => input)).toEqual(['"stock" new'])
    expect(shop.requests.map(({ method }) => method)).toEqual(['POST', 'GET', 'POST', 'GET'])
    expect(weather.requests).toHaveLength(1)
  })

  test('is recorded from the start if the provider has forgotten a reused reply', async () => {
    const known = new Set()
    const script = ({ input, count }) => {
      if (input === 'Start') return [...known.add(`reply ${randomUUID()}`)].at(-1)
      return known.has(input.split(',')[0]) ? `Fine ${count}.` : httpError(404, 'No such response')
    }
    const optionsFor = (model, word = 'old') => ({
      agent: async () => askerOf(model)(`${await askerOf(model)('Start')}, ${word}`),
    })
    const { update } = await recorded(script, optionsFor)
    known.clear()
    expect((await update('new')).paid.map(({ input }) => input === 'Start')).toEqual([false, true, false])
  })

  test('is recorded when it recovers from a 404', async () => {
    const script = ({ input }) => (input === 'Resume' ? httpError(404, 'thread_not_found') : 'Fine.')
    const optionsFor = (model) => ({
      agent: () => askerOf(model)('Resume').catch(() => askerOf(model)('Start')),
    })
    expect((await (await recorded(script, optionsFor)).update()).source).toBe('replayed')
  })

  test('stays fresh when timers swap two identical requests', async () => {
    const optionsFor = (model, delays = [0, 30], last = 'Pick') => ({
      async agent() {
        const drafts = await Promise.all(
          delays.map((ms) => sleep(ms).then(() => askerOf(model)('Draft one'))),
        )
        return askerOf(model)(`${last}: ${drafts.join(' or ')}`)
      },
    })
    const { snapshot, options } = await recorded(({ count }) => `Text ${count}`, optionsFor)
    expect((await snapshot.replay(options([30, 0]))).trace.output).toBe('Text 3')
    await expect(snapshot.replay(options([30, 0], 'Join'))).rejects.toThrow('stale')
  })
})

test('what -u writes, from any mix of reused and new calls, replays with the same verdict', async () => {
  let samples = 0
  const model = await startModel(({ system, input, results, body }) => {
    if (!body.tools) return `${input.slice(0, 1)}${++samples}`
    return results.length < 4
      ? { thinking: system, calls: [['step', { n: results.length, last: results.at(-1) ?? '' }]] }
      : `Sample ${++samples}`
  })
  const words = fc.array(fc.constantFrom('a', 'b'), { minLength: 4, maxLength: 4 })
  const optionsFor = (isOwn, isVolatile, said) => {
    const resultOf = (index) => `${said[index]}${isVolatile ? ` ${randomUUID()}` : ''}`
    const checks = { assert: ({ output }) => /[02468]$/.test(output) }
    if (!isOwn)
      return {
        checks,
        model: model.options,
        tools: [tool({ name: 'step', input: { type: 'object' }, run: ({ n }) => resultOf(n) })],
      }
    const agent = async () =>
      (await Promise.all(said.map((_, index) => askerOf(model)(`${index} ${resultOf(index)}`)))).join()
    return { checks, agent }
  }
  await fc.assert(
    fc.asyncProperty(
      fc.boolean(),
      fc.boolean(),
      fc.array(words, { minLength: 2, maxLength: 3 }),
      async (isOwn, isVolatile, versions) => {
        const snapshot = snapshotted()
        for (const [index, said] of versions.entries()) {
          const options = optionsFor(isOwn, isVolatile, said)
          model.requests.length = 0
          const written = await snapshot.update(options)
          const changed = said.map((word, at) => word !== versions[index - 1]?.[at])
          const fromFirstChange = changed.includes(true) ? 4 - changed.indexOf(true) : 0
          expect(model.requests).toHaveLength(
            isOwn ? changed.filter(Boolean).length : fromFirstChange + Number(!index),
          )
          if (written.source === 'recorded') await snapshot.check(options)
          const replayed = await snapshot.replay(options)
          expect(replayed.failure?.message).toBe(written.failure?.message)
          expect(replayed.trace.analysis).toEqual(written.trace.analysis)
          expect(replayed.trace.output).toBe(written.trace.output)
        }
      },
    ),
    { seed: 20270103, numRuns: 40 },
  )
})

describe('through Vitest', () => {
  const files = {
    'vitest.config.ts': config("{ model: 'scripted', prices: { scripted: { input: 1000, output: 1000 } } }"),
    'chat.md': 'Chat.',
    'title.md': 'Title.',
    'a.eval.ts': `import Anthropic from '@anthropic-ai/sdk'
      import { defineEval, prompt } from 'tracegate'
      const ask = (system, messages) => new Anthropic().messages.stream({ model: 'scripted', max_tokens: 99, system, messages }).finalText()
      defineEval('chat', {
        prompts: { chat: prompt('./chat.md'), title: prompt('./title.md') },
        agent: async ({ prompts, messages }) => [await ask(prompts.chat, messages), await ask(prompts.title, messages)][0],
        tasks: ['Hello'],
        trials: 2,
        threshold: 1,
      })`,
  }
  const script = ({ system, count }) => `${system} This is sample ${count}.`
  const paidFor = async (project, model, args, env) => {
    const { code, output } = await project.run(args, { ...model.env, ...env })
    expect(code, output).toBe(0)
    return {
      output,
      systems: model.requests
        .splice(0)
        .map(({ system }) => system)
        .sort(),
    }
  }

  test('each trial reuses its own calls, the summary says what that saved, and recording reuses none', async () => {
    const [model, project] = [await startModel(script), createProject(files)]
    await paidFor(project, model, [])
    const chats = () =>
      Object.values(project.snapshots()).map((text) => /Chat. This is sample \d/.exec(text)[0])
    const before = chats()
    project.write({ 'title.md': 'New title.' })
    const { output, systems } = await paidFor(project, model, ['-u'])
    expect(systems).toEqual(['New title.', 'New title.'])
    expect(output).toContain('Reused 2 calls from the old snapshots, which saved $0.24')
    expect(chats()).toEqual(before)
    expect(new Set(before).size).toBe(2)
    expect((await paidFor(project, model, [], { TRACEGATE_MODE: 'record' })).systems).toHaveLength(4)
  })

  test('a merge conflict is resolved from both sides, by git or by its marks', async () => {
    const [model, project] = [await startModel(script), createProject(files)]
    await paidFor(project, model, [])
    project.commit()
    const sides = []
    for (const [name, text] of [
      ['chat', 'New chat.'],
      ['title', 'New title.'],
    ]) {
      project.git('checkout', '-b', name, sides.length ? 'HEAD^' : 'HEAD')
      project.write({ [`${name}.md`]: text })
      await paidFor(project, model, ['-u'])
      project.commit()
      sides.push(project.snapshots())
    }
    expect(() => project.git('merge', 'chat')).toThrow()
    const marked = Object.entries(sides[0]).map(([file, text]) => [
      file,
      `<<<<<<< a\n${text}=======\n${sides[1][file]}>>>>>>> b\n`,
    ])
    const onWindows = marked.map(([file, text]) => [file, text.replaceAll('\n', '\r\n')])
    const withoutGit = createProject({ ...project.files(), ...Object.fromEntries(onWindows) })
    expect((await project.run([], model.env)).output).toContain('has a merge conflict')
    for (const own of [project, withoutGit]) {
      expect((await paidFor(own, model, ['-u'])).systems).toEqual([])
      expect(JSON.stringify(own.snapshots())).not.toContain('<<<<<<<')
    }
  })

  test("marks that pair one side's prompt with the other's replies are not trusted", async () => {
    const { snapshot, options, update } = await recorded(
      ({ system }) => `By ${system}`,
      (_, prompt = 'old') => ({ prompt }),
    )
    const linesFor = async (prompt) => {
      await snapshot.record(options(prompt))
      return readFileSync(snapshot.file, 'utf8').split(/(?<=\n)/)
    }
    const [ours, theirs] = [await linesFor('old'), await linesFor('new')]
    const hunk = (from, to) =>
      `<<<<<<< a\n${ours.slice(from, to).join('')}=======\n${theirs.slice(from, to).join('')}>>>>>>> b\n`
    writeFileSync(snapshot.file, hunk(0, 1) + theirs.slice(1, 4).join('') + hunk(4))
    expect((await update('new')).trace.output).toBe('By new')
  })
})
