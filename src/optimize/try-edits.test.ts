import { describe, expect, test } from 'vitest'
import { startModel } from '../../test/helpers/model-server.ts'
import { isRewriter, supportScript, weakAgent } from '../../test/helpers/support-agent.js'
import { tool } from '../public/core.ts'
import { describeOutcome } from './outcome-text.ts'
import { improvePrompt, optimizePrompt } from './standalone.ts'

const DEMAND = 'Always give the customer a tracking number.'
const PROMPT = `You help with orders.\nLook the order up.\n${DEMAND}\n`
const INVENTED = 'It has shipped. Your tracking number is ZX81420977.'

/** The agent makes a number up for as long as `invents(system, input)` holds. */
async function optimized(invents, options = {}) {
  const model = await startModel((request) => {
    if (isRewriter(request)) return weakAgent()(request)
    return request.results.length && invents(request.system, request.input)
      ? INVENTED
      : supportScript(request)
  })
  const [lines, reported] = [[], []]
  const result = await optimizePrompt({
    prompt: PROMPT,
    tasks: ['Where is order A-1001?'],
    tools: [
      tool({ name: 'get_order', input: { type: 'object' }, run: ({ id }) => ({ id, status: 'shipped' }) }),
    ],
    model: { id: 'scripted', baseURL: model.url },
    onProgress: (line) => lines.push(line),
    onIteration: (iteration) => reported.push(iteration),
    ...options,
  })
  // What released programs rely on.
  expect(result.history.map(({ iteration }) => iteration)).toEqual([...result.history.keys()])
  expect(reported).toEqual(result.history.slice(1))
  expect(result.iterations).toBe(reported.length)
  expect(result.iterations).toBeLessThanOrEqual(options.maxIterations ?? 5)
  if (result.improved) expect(result.history[result.confirmation.iteration].prompt).toBe(result.prompt)
  return { result, lines, calls: model.requests.length, rewrites: model.requests.filter(isRewriter) }
}
const demands = (system) => system.includes(DEMAND)
const isAdvised = (system) => system.includes('never make anything up')

describe('small edits', () => {
  test('drop the suspect, and confirm it in ten runs with no rewrite', async () => {
    const { result, lines, rewrites } = await optimized(demands)
    expect(result).toMatchObject({ improved: true, stopReason: 'target_reached', evaluations: 1 + 2 + 8 })
    expect([result.prompt, rewrites]).toEqual([PROMPT.replace(`${DEMAND}\n`, ''), []])
    expect(lines.join('\n')).toMatch(/Suspect: line 3, "Always give[\s\S]*without line 3, 2 of 2 pass/)
    expect(describeOutcome(result)).toMatch(
      /^Result: improved\. The prompt without line 3 did better.*\n.*original passed 0 of 4 runs and the new prompt 4 of 4/,
    )
  })

  test.for([
    ['with the advice for hallucination', (system) => !isAdvised(system)],
    [
      'without line 3 and with the advice for hallucination',
      (system) => demands(system) || !isAdvised(system),
    ],
  ])('end %s when less is not enough', async ([edit, invents]) => {
    const { result, rewrites } = await optimized(invents)
    expect([result.improved, result.history[1].edit, rewrites]).toEqual([true, edit, []])
  })

  test('that fail use up no iteration, and the rewriter hears of them and of the suspect', async () => {
    const { result, rewrites } = await optimized((system) => !system.includes('Never invent'), {
      maxIterations: 1,
    })
    expect([result.improved, result.history[1].edit]).toEqual([true, undefined])
    expect(rewrites[0].input).toMatch(
      /likeliest first:\n +"Always give[\s\S]*- Removed "Always give.*: 0 of 1 passed/,
    )
  })

  test('that were only lucky do not end the search', async () => {
    let lucky = 2
    const { result } = await optimized((system) =>
      isAdvised(system) ? false : demands(system) || lucky-- <= 0,
    )
    expect(result.edits.map(({ confirmation }) => confirmation.accepted)).toEqual([false, true])
    expect([result.iterations, demands(result.prompt), isAdvised(result.prompt)]).toEqual([1, true, true])
  })

  test('that fix some tasks are what the rewriter starts from', async () => {
    const tasks = ['Where is order A-1001?', 'Where is order B-2002?']
    const invents = (system, input) =>
      input.includes('A-1') ? demands(system) : !system.includes('Never invent')
    const { result } = await optimized(invents, { tasks })
    expect(result.history.map(({ edit, parent }) => [edit, parent]).slice(1)).toEqual([
      ['without line 3', 0],
      [undefined, 1],
    ])
    expect(result.prompt).toBe('You help with orders.\nLook the order up.\nNever invent details.\n')
  })

  test("are left to a user's own propose, unless asked for", async () => {
    const propose = () => 'Mine.'
    expect((await optimized(demands, { propose })).result).toMatchObject({ prompt: 'Mine.\n', edits: [] })
    expect((await optimized(demands, { propose, smallEdits: true })).result.history[1].edit).toBe(
      'without line 3',
    )
  })

  test('a request can still be passed on to improvePrompt', async () => {
    const { url } = await startModel(weakAgent())
    const propose = (request) => improvePrompt({ ...request, model: { id: 'scripted', baseURL: url } })
    expect((await optimized((system) => !system.includes('Never invent'), { propose })).result.improved).toBe(
      true,
    )
  })
})

describe('the budget', () => {
  const tasks = Array.from({ length: 100 }, (_, index) => `Where is order A-${1000 + index}?`)

  test('that is too little for 100 tasks says what would do, once three runs have shown what one costs', async () => {
    const { result, calls } = await optimized(demands, { tasks, budget: { calls: 400 } })
    expect([result.stopReason, result.evaluations, calls]).toEqual(['budget', 3, 6])
    expect(describeOutcome(result)).toMatch(
      /at 2 calls each, and budget\.calls is 400\.\nRaise budget\.calls .* to \d+\.$/,
    )

    const enough = await optimized(demands, { tasks, budget: { calls: result.shortfall.needed } })
    expect(enough.result.improved).toBe(true)
    expect(enough.result.sample.length).toBeLessThanOrEqual(20)
  })

  test('of 500 calls is enough for 100 tasks, by sampling', async () => {
    const { result, calls } = await optimized(demands, { tasks })
    expect([result.improved, result.sample.length]).toEqual([true, 6])
    expect(calls).toBeLessThanOrEqual(500)
  })

  test('in tokens is planned against too', async () => {
    const { usage } = (await optimized(() => false)).result.history[0].results[0].traces[0]
    const { result } = await optimized(demands, { budget: { tokens: usage.totalTokens * 4 } })
    expect(result).toMatchObject({ evaluations: 1, shortfall: { setting: 'budget.tokens' } })
  })

  test('that is enough only for a plain gain says so, and finds one', async () => {
    const { result, lines } = await optimized(demands, { budget: { calls: 30 } })
    expect([result.improved, lines[1]]).toEqual([
      true,
      expect.stringContaining('can only confirm a large gain'),
    ])
  })

  test('in evaluations stops before the first, or samples and still runs the winner on every task', async () => {
    const ran = new Set()
    const run = (maxEvaluations, broken) =>
      optimizePrompt({
        prompt: 'old',
        tasks,
        maxEvaluations,
        propose: () => 'new',
        evaluate({ prompt, task, phase }) {
          if (prompt === 'new' && phase === 'confirmation') ran.add(task)
          return { score: (prompt === 'old' ? /0\?$/.test(task) : task === broken) ? 10 : 90 }
        },
      })
    const stopped = await run(150)
    expect(stopped).toMatchObject({ evaluations: 0, stopReason: 'budget', shortfall: { limit: 150 } })
    const sampled = await run(stopped.shortfall.needed)
    expect([sampled.improved, ran.size, sampled.heldOut.length]).toEqual([true, 100, 33])

    for (const broken of tasks.filter((task) => !sampled.sample.includes(task) && /[37]\?$/.test(task)))
      expect((await run(stopped.shortfall.needed, broken)).improved, broken).toBe(false)
  })
})
