import { expect, test } from 'vitest'
import { autoeval, contains, exact, factual, jsonMatch } from '../src/public/scorers.ts'
import { checkRunOptions } from '../src/run/options.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { createProject, keepWorkers } from './helpers/project.ts'
import { isJudge, verdict } from './helpers/scripted-judge.js'

keepWorkers()

const WRONG = JSON.stringify({
  scores: { reasoningClarity: 100, goalAdherence: 0, toolUse: 100, errorRecovery: 100 },
  findings: [],
})

test('a wrong answer fails by the stored verdict, unless the rules decide or nothing is expected', async () => {
  const model = await startModel((request) => (isJudge(request) ? WRONG : 'Lyon'))
  const options = { model: model.options, judge: true, expected: 'Paris', checks: { assert() {} } }
  const snapshot = snapshotted()
  expect((await snapshot.record({ ...options, decidedBy: 'rules' })).failure).toBeUndefined()
  const { failure, trace } = await snapshot.replay(options)
  expect(failure.message).toMatch(/goalAdherence is 0 of 100.\s+expected +"Paris"\s+answer +"Lyon"/)
  expect(trace.analysis.score).toBe(0)
  expect(model.requests).toHaveLength(2)
  for (const expected of [undefined, ''])
    expect((await snapshotted().record({ ...options, expected })).failure).toBeUndefined()
})

test('factual asks the judge, shows its reason, and stores none of its own wording', async () => {
  const model = await startModel((request) => {
    if (!isJudge(request)) return 'Lyon'
    return JSON.stringify({ ...JSON.parse(verdict(100)), question2: { score: 50, reason: 'Half of it.' } })
  })
  const options = { model: model.options, judge: true, expected: 'Paris', scorers: [factual()], checks: {} }
  const snapshot = snapshotted()
  const { failure, trace } = await snapshot.record(options)
  expect(failure.message).toMatch(/"factual" to give at least 70, and it gave 50[\s\S]*Half of it/)
  expect(trace.events.at(-1).data.question).toEqual({ kind: 'scorer', name: 'factual', expected: 'Paris' })
  expect(
    (await snapshot.replay({ ...options, scorers: [factual({ threshold: 50 })] })).failure,
  ).toBeUndefined()
  await expect(snapshot.replay({ ...options, expected: undefined })).rejects.toThrow('this task has none')
  expect(model.requests).toHaveLength(2)
})

test('scorers that cannot work are refused', () => {
  const check = (scorers) => () => checkRunOptions('The eval', { scorers })
  expect(check([factual()])).toThrow('needs a judge, and there is none')
  expect(check([exact])).toThrow('Call it: exact()')
  expect(check([exact(), exact()])).toThrow('that name is taken')
  expect(check([() => ({ score: 1 })])).toThrow('a function with no name')
  expect(check([contains(), contains({ name: 'again' })])).not.toThrow()
})

test('what assert returns, and what a failing scorer shows', async () => {
  const model = await startModel(() => 'Sure: {"city":"Lyon","n":1}')
  const snapshot = snapshotted()
  const options = { model: model.options, expected: { city: 'Paris', n: 1 }, checks: {} }
  expect((await snapshot.record({ ...options, scorers: [jsonMatch()] })).failure.message).toMatch(
    /it gave 50[\s\S]*\$\.city: expected "Paris", got "Lyon"$/,
  )
  const failureOf = async (value) =>
    (await snapshot.replay({ ...options, checks: { assert: () => value } })).failure?.message
  for (const value of [
    0,
    '',
    Number.NaN,
    0n,
    false,
    null,
    { pass: false },
    { success: false },
    Promise.resolve(0),
  ])
    expect(await failureOf(value)).toContain('"assert" returned')
  expect(await failureOf({ pass: false, message: () => 'Too long' })).toContain('Too long')
  expect(await failureOf(new Error('No'))).toBe('No')
  for (const value of [undefined, true, 1, 'a', [], {}, { pass: true }, expect(1), expect(1).toBe(1)])
    expect(await failureOf(value)).toBeUndefined()

  const scoring = (result, threshold) =>
    snapshot.replay({ ...options, scorers: [autoeval(() => result, { name: 'own', threshold })] })
  expect((await scoring({ score: 0.57 }, 57)).trace.analysis.scores).toEqual({ own: 57 })
  expect((await scoring({ score: null })).trace.analysis.scores).toEqual({})
  await expect(scoring({ score: null }, 50)).rejects.toThrow('gave no score')
  await expect(scoring({ score: 80 })).rejects.toThrow('returned {"score":80}')
  await expect(scoring(1)).rejects.toThrow('must return { score }')
})

test("autoevals' scorers are recorded, and replay with no key", async () => {
  const embedding = Buffer.from(new Float32Array([0.6, 0.8]).buffer).toString('base64')
  const model = await startModel((request) => {
    if (request.path.endsWith('/embeddings'))
      return {
        raw: (response) =>
          response
            .writeHead(200, { 'content-type': 'application/json' })
            .end(JSON.stringify({ data: [{ index: 0, embedding }], usage: { prompt_tokens: 1 } })),
      }
    if (isJudge(request)) return WRONG
    if (!request.body.tool_choice) return 'Paris'
    const choice = JSON.stringify(request.body).includes('Rome') ? 'D' : 'C'
    return { calls: [['select_choice', { choice, reasons: 'The scripted reason.' }]] }
  })
  const project = createProject({
    'a.eval.ts': `
      import { EmbeddingSimilarity, Factuality, Levenshtein } from 'autoevals'
      import { defineEval } from 'tracegate'
      import { autoeval } from 'tracegate/scorers'
      const local = { openAiBaseUrl: '${model.url}/v1' }
      defineEval('capitals', {
        tasks: [{ input: 'France?', expected: 'Paris' }, { input: 'Italy?', expected: 'Rome' }, 'Spain?'],
        scorers: [autoeval(Factuality.partial(local), { threshold: 60 }), Levenshtein, EmbeddingSimilarity.partial(local)],
      })
      defineEval('judged', { judge: true, tasks: [{ input: 'Peru?', expected: 'Lima' }] })`,
  })
  const recorded = await project.run([], model.env)
  const calls = model.requests.length
  for (const { output } of [recorded, await project.run([], { CI: 'true' })]) {
    expect(output).toMatch(/Tests +3 failed \| 1 passed/)
    expect(output).toMatch(
      /"Factuality" to give at least 60, and it gave 0.\s+expected +"Rome"\s+answer +"Paris"\s+The scripted reason/,
    )
    expect(output).toContain('"Factuality" compares the answer with "expected", and this task has none')
    expect(output).toContain('goalAdherence is 0')
  }
  // Four runs, one verdict, and three calls for each of the two tasks that can be scored.
  expect([calls, model.requests.length]).toEqual([11, 11])
  expect(Object.values(project.snapshots()).join()).toContain(
    '{"Factuality":100,"Levenshtein":100,"EmbeddingSimilarity":100}',
  )
})
