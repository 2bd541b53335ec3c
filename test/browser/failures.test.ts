import { beforeAll, expect, test } from 'vitest'
import { config } from '../helpers/project.ts'
import { listen } from '../helpers/scripted-server.js'
import { isInView, open, PHONE, project } from './chromium.ts'

const EVALS = `import { captureTrace, defineEval, tool } from 'tracegate'
import { afterEach, beforeAll, describe, expect, test } from 'vitest'
const tools = [tool({ name: 'get_order', input: { type: 'object' }, run: ({ id }) => ({ id, status: 'shipped' }) })]
const check = (name, assert, options) => defineEval(name, { tools, tasks: [{ name, input: 'A-1 B-2', ...options }], assert })
check('soft', ({ expect, trace }) => { expect.soft(trace.output).toBe('one'); expect.soft(trace.steps.length).toBe(9) })
check('equal', ({ trace }) => expect({ to: 'me@example.org', ids: trace.toolCalls.map(({ input }) => input.id), note: 'x'.repeat(60) }).toEqual({ ids: ['A-1', 'C-3'] }))
check('argument', ({ trace }) => expect(trace).toHaveCalledTool('get_order', { id: 'B-3' }))
check('chinese', ({ trace }) => expect(trace).not.toHavePattern('hallucination'), { input: '我的订单在哪里？' })
check('mended', () => {}, { fails: true })
check('known', ({ trace }) => expect(trace.output).toBe('never'), { fails: true })
describe('hooked', () => {
  afterEach(() => { throw new Error('cleaning up went wrong') })
  check('hook', () => {})
})
describe('unready', () => {
  beforeAll(() => { throw new Error('no database') })
  check('skipped', () => {})
})
test('twice', async () => {
  const [first, second] = [await captureTrace({ tools, input: 'A-1' }), await captureTrace({ tools, input: 'B-2' })]
  expect(second).toHaveCalledTool('get_order')
  expect(first).toHaveCalledTool('get_order', { id: 'Z-9' })
})
test('bare', () => expect(1).toBe(2))
test('slow', { timeout: 1 }, () => new Promise(() => {}))
test.fails('expected', async () => expect((await captureTrace({ tools, input: 'A-1' })).output).toBe('never'))
let attempts = 0
test('retried', { retry: 1 }, async () => { await captureTrace({ tools, input: 'A-1' }); expect(++attempts).toBe(2) })
check('contains', ({ trace }) => expect(trace.output).not.toContain('full Refund'), { input: 'At length' })
check('lowered', ({ trace }) => expect(trace.output.toLowerCase()).not.toContain('full refund'), { input: 'At length', fails: true })
check('matches', ({ trace }) => expect(trace.output).not.toMatch(/money back|reimburse(ment)?|compensation|\\w+ refund/i), { input: 'At length', fails: true })
`

beforeAll(async () => {
  const model = await listen(({ input, results }) => {
    const ids = input.match(/[A-Z]-\d/g) ?? ['D-4']
    if (!results.length) return { calls: ids.map((id) => ['get_order', { id }]) }
    const filler = 'Thank you for waiting.\n'.repeat(200)
    if (input === 'At length') return `${filler}You get a full Refund today.\n${filler}`
    return input.includes('订单')
      ? '您的订单已经发货，正在运送途中，快递单号是 ZX81420977，请注意查收。'
      : 'Shipped.'
  })
  project.write({
    'vitest.config.ts': config("{ model: 'scripted', redact: ['me@example.org'] }"),
    'a.eval.ts': EVALS,
    'b.eval.ts': "import './nowhere.ts'",
  })
  await project.run([], model.env)
  model.close()
  await project.cli(['report'])
  await project.cli(['report', '__traces__', '-o', 'named.html'])
})

/** One click from the top of the page. */
async function openFailure(name, options) {
  const page = await open(options)
  await page.locator('.lead').getByRole('link', { name, exact: true }).click()
  await page.locator('.failure').first().waitFor()
  return page
}
const failures = (page) => page.locator('.failure').allTextContents()

test('what failed in Vitest is failed here, and nothing else is', async () => {
  const page = await open()
  const rows = await page
    .getByRole('region', { name: 'Traces' })
    .locator('tbody tr')
    .evaluateAll((all) =>
      all.map((row) => [row.querySelector('a').textContent, row.querySelector('.badge').textContent]),
    )
  const failed = [
    'soft',
    'equal',
    'argument',
    'chinese',
    'mended',
    'hook',
    'unready',
    'twice (capture 1)',
    'bare',
    'slow',
    'contains',
    'b.eval.ts',
  ]
  expect(Object.fromEntries(rows)).toEqual({
    ...Object.fromEntries(failed.map((name) => [name, 'failed'])),
    'twice (capture 2)': 'passed',
    retried: 'passed',
    known: 'tolerated',
    lowered: 'tolerated',
    matches: 'tolerated',
    expected: 'tolerated',
  })
  expect(await page.locator('.lead li').count()).toBe(failed.length)
  expect((await page.locator('.lead').boundingBox()).y).toBeLessThan(150)
})

test.for([
  ['soft', [/to be 'one'.*a\.eval\.ts:5/s, /expected 2 to be 9/]],
  ['hook', [/cleaning up went wrong.*a\.eval\.ts:12/s]],
  ['unready', [/no database.*a\.eval\.ts:16/s]],
  ['mended', [/Remove "fails"/]],
  ['slow', [/timed out/]],
  ['b.eval.ts', [/nowhere/]],
])('%s shows why it failed', async ([name, messages]) => {
  expect(await failures(await openFailure(name))).toEqual(
    messages.map((message) => expect.stringMatching(message)),
  )
})

test('an assertion has its diff and its line, without secrets', async () => {
  const page = await openFailure('equal')
  expect(await page.locator('.failure del').allTextContents()).toContain('-     "C-3",')
  expect(await page.locator('.failure ins').allTextContents()).toContain('+     "B-2",')
  expect(await page.locator('.place').textContent()).toMatch(/^a\.eval\.ts:6check\('equal'.*toEqual/)
  expect(project.read('tracegate-report.html')).not.toContain('me@example.org')
})

test('a tolerated failure has its line too', async () => {
  const page = await open()
  await page.getByRole('link', { name: 'known' }).click()
  expect(await page.locator('.place').textContent()).toMatch(/^a\.eval\.ts:10/)
})

test('the call that came nearest to the wanted one is marked', async () => {
  const page = await openFailure('argument')
  await page.getByRole('button', { name: 'Show the call' }).click()
  expect(await page.locator('.entry:focus .text').textContent()).toBe('get_order({"id":"B-2"})')
  expect(await page.locator('.entry.blamed').count()).toBe(1)
})

test.for([
  ['contains', 'tracegate-report.html'],
  ['lowered', 'tracegate-report.html'],
  ['matches', 'tracegate-report.html'],
  ['contains', 'named.html'],
])('the words that a long answer must not hold are marked and in view: %s, in %s', async ([name, file]) => {
  const page = await open({ file, ...PHONE })
  await page.locator('td').getByRole('link', { name }).click()
  await page.locator('.failure').waitFor()
  expect(await page.locator('.message u').allTextContents()).toEqual([
    expect.stringMatching(/^full refund$/i),
  ])
  expect(await isInView(page.locator('.message u'))).toBe(true)
  await page.getByRole('button', { name: 'Show the words' }).click()
  expect((await page.locator('mark.unwanted').allTextContents()).join('')).toBe('full Refund')
  expect(await isInView(page.locator('mark:focus'))).toBe(true)
})

test('the captures of one test are told apart', async () => {
  const page = await openFailure('twice')
  expect(await page.locator('.user .text').textContent()).toBe('A-1')
  await page.keyboard.press('Escape')
  await page.getByRole('link', { name: 'twice (capture 2)' }).click()
  await page.getByText('Its test failed, on something other than this trace.').waitFor()
  expect(await failures(page)).toEqual([])
})

test('on a phone a failure wraps, and what its carets meant is underlined', async () => {
  const page = await openFailure('chinese', PHONE)
  expect(await page.locator('.message u').last().textContent()).toBe('ZX81420977')
  expect(await page.locator('.message').textContent()).not.toContain('^')
  expect(await page.locator('.message').evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0)
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
})
