import { beforeAll, expect, test } from 'vitest'
import { listen } from '../helpers/scripted-server.js'
import { isInView, open, PHONE, project, shows } from './chromium.ts'

const EVAL = `import { defineEval, tool } from 'tracegate'
const tools = [tool({ name: 'read_page', input: { type: 'object' }, run: ({ page }) => 'Text of page ' + page })]
defineEval('reader', {
  tools, tasks: ['Read the book'], trials: 5, maxTurns: 12, concurrent: false,
  assert: ({ expect, trace }) => expect(trace).toHaveCalledTool('read_page', { page: 'p9' }),
})`

const chat = (id, result, answer, thought = 'Let me look.') => ({
  id,
  messages: [
    { role: 'system', content: 'You help with orders.' },
    { role: 'user', content: 'Where is my order?' },
    {
      role: 'assistant',
      reasoning_content: thought,
      tool_calls: [
        { id: 'c', function: { name: id === 'chat-7' ? 'find_parcel' : 'get_order', arguments: '{}' } },
      ],
    },
    { role: 'tool', tool_call_id: 'c', content: result },
    { role: 'assistant', content: answer },
  ],
})
const rows = Array.from({ length: 6000 }, (_, row) => ({
  row,
  name: row === 4000 ? 'a needle' : 'some hay, {and} more of it, again',
}))
const SOURCE = 'function greet() {\n\treturn "hello\\n"\n}'
const lines = (records) => records.map((record) => JSON.stringify(record)).join('\n')

beforeAll(async () => {
  let trial = 0
  const model = await listen(({ step }) => {
    if (step === 1) trial++
    const thinking = 'Go on. '.repeat(trial * step)
    return step > 10
      ? 'Read.'
      : { thinking, calls: [['read_page', { page: step === 9 && trial === 5 ? 'p19' : `p${step}` }]] }
  })
  const filler = 'Shipped. '.repeat(1000)
  project.write({
    'a.eval.ts': EVAL,
    'few.jsonl': lines([
      chat('long', JSON.stringify(rows), 'I have read it.'),
      chat(
        'invents',
        'Shipped.',
        'Its tracking number is ZX81420977. Write to help@invented.example about it.',
      ),
      chat('escaped', '{"city": "\\u4e0a\\u6d77", "bell": "\\u0007"}', 'I can’t say.'),
      chat('printed', 'It printed: {"city": "\\u5317\\u4eac"}', 'Done.'),
      chat('source', JSON.stringify({ file: SOURCE }), 'Done.'),
      chat('nested', JSON.stringify({ text: JSON.stringify({ note: 'first\nsecond' }, null, 1) }), 'Done.'),
      { id: 'unread', messages: [{ role: 'assistant', content: [{ type: 'new' }] }] },
    ]),
    'many.jsonl': lines(
      Array.from({ length: 2000 }, (_, index) =>
        chat(
          `chat-${index}`,
          filler + (index === 8 ? 'Zürich depot' : ''),
          index % 400 ? 'Shipped.' : 'Shipped, happily.',
          index === 9 ? 'Perhaps it is <lost>.' : undefined,
        ),
      ),
    ),
  })
  await project.run([], model.env)
  model.close()
  await project.cli(['report'])
  for (const name of ['few', 'many']) await project.cli(['report', `${name}.jsonl`, '-o', `${name}.html`])
}, 300_000)

const names = (page) => page.locator('td.name a').allTextContents()

test('search finds what agents thought, said, called and were told, and marks it', async () => {
  const page = await open({ file: 'many.html' })
  for (const [query, found, hit] of [
    ['<LOST>', 'chat-9', '<lost>'],
    ['find_parcel', 'chat-7', 'find_parcel'],
    ['"zürich depot"', 'chat-8', 'Zürich depot'],
    ['happily chat-400', 'chat-400', 'happily'],
  ]) {
    await page.getByLabel('Search').fill(query)
    expect(await names(page)).toEqual([found])
    expect(await page.locator('.snippet mark').textContent()).toBe(hit)
    await page.getByRole('link', { name: found }).click()
    await shows(page, found)
    expect(await page.locator('mark:focus').textContent()).toBe(hit)
    await page.keyboard.press('Escape')
  }
})

test('escapes in a result are shown and searched as what they stand for, and any apostrophe matches', async () => {
  const page = await open({ file: 'few.html' })
  for (const [query, found, hit, result] of [
    ['上海', 'escaped', '上海', '{"city": "上海", "bell": "\\u0007"}'],
    ["can't", 'escaped', 'can’t', '上海'],
    ['北京', 'printed', '北京', '北京'],
    ['“{ return”', 'source', '{\n\treturn', SOURCE],
    ['"first second"', 'nested', 'first\nsecond', '{\n "note": "first\nsecond"\n}'],
  ]) {
    await page.getByLabel('Search').fill(query)
    expect(await names(page)).toEqual([found])
    expect(await page.locator('.snippet mark').textContent()).toBe(hit)
    await page.getByRole('link', { name: found }).click()
    expect(await page.locator('mark:focus').textContent()).toBe(hit)
    expect(await page.locator('.result .text').textContent()).toContain(result)
    await page.keyboard.press('Escape')
  }
})

test.for([{}, PHONE])('j shows the title as well as the hit, with %j', async (options) => {
  const page = await open({
    file: 'many.html',
    hash: '#search=happily',
    viewport: { width: 1280, height: 500 },
    ...options,
  })
  await page.getByRole('link', { name: 'chat-0' }).click()
  await shows(page, 'chat-0')
  await page.keyboard.press('j')
  await shows(page, 'chat-400')
  expect([await isInView(page.locator('h1')), await isInView(page.locator('mark.hit'))]).toEqual([true, true])
})

test('Esc returns to a trace that is past the first page of the list', async () => {
  const page = await open({ file: 'many.html', hash: '#sort=Trace' })
  await page.getByRole('link', { name: 'chat-99' }).click()
  await shows(page, 'chat-99')
  await page.keyboard.press('j')
  await shows(page, 'chat-100')
  await page.keyboard.press('Escape')
  await page.getByLabel('Search').waitFor()
  expect(await page.locator('td a:focus').allTextContents()).toEqual(['chat-100'])
  expect(await isInView(page.locator('td a:focus'))).toBe(true)
})

test('a search reads each of 2,000 traces once, and after that only those that it shows', async () => {
  const page = await open({ file: 'many.html' })
  const reads = await page.getByLabel('Search').evaluate((input) => {
    const { parse } = JSON
    let count = 0
    JSON.parse = (text) => {
      count++
      return parse(text)
    }
    return ['s', 'sh', 'shipped', 'shipped h', 'shipped happily', 'shipped z'].map((value) => {
      count = 0
      input.value = value
      input.dispatchEvent(new Event('input'))
      return count
    })
  })
  expect(reads).toEqual([2100, 100, 100, 100, 5, 1])
})

test('an address restores the search, the order and the trace, and Esc and the theme lose nothing', async () => {
  const page = await open({ file: 'many.html', colorScheme: 'light' })
  await page.getByRole('button', { name: 'light and dark' }).click()
  await page.getByLabel('Search').fill('happily')
  for (const _ of [1, 2]) await page.getByRole('button', { name: 'Trace' }).click()
  await page.getByRole('link', { name: 'chat-1200' }).click()
  await page.reload()
  await page.getByText('2 of 5').waitFor()
  expect(await page.locator('html').getAttribute('data-theme')).toBe('dark')
  await page.keyboard.press('j')
  await shows(page, 'chat-800')
  await page.keyboard.press('Escape')
  await page.getByLabel('Search').waitFor()
  expect(await names(page)).toEqual(['chat-1600', 'chat-1200', 'chat-800', 'chat-400', 'chat-0'])
})

test('Esc with no filter does not reload the page', async () => {
  const page = await open({ file: 'few.html' })
  await page.getByRole('link', { name: 'long' }).click()
  await shows(page, 'long')
  await page.evaluate(() => Object.assign(window, { isSamePage: true }))
  await page.keyboard.press('Escape')
  expect(await page.locator('td a:focus').textContent()).toBe('long')
  expect(await page.evaluate(() => window.isSamePage)).toBe(true)
})

test('a long result is indented, opens into a box that scrolls, and folds again', async () => {
  const page = await open({ file: 'few.html', hash: '#search=needle' })
  await page.getByRole('link', { name: 'long' }).click()
  const result = page.locator('.result .text')
  expect(await result.locator('mark').textContent()).toBe('needle')
  const folded = await result.textContent()
  await result.getByRole('button').first().click()
  expect(await result.textContent()).toBe(JSON.stringify(rows, null, 2))
  expect((await result.boundingBox()).height).toBeLessThan(page.viewportSize().height)
  await page.getByRole('button', { name: 'Fold' }).click()
  expect(await result.textContent()).toBe(folded)
})

test.for([
  ['keyboard', {}, (page, key) => page.keyboard.press(key)],
  ['phone', { ...PHONE, hasTouch: true }, (page, _, name) => page.getByRole('button', { name }).tap()],
])('evidence leads on and back, by %s', async ([, options, use]) => {
  const page = await open({ file: 'few.html', ...options })
  await page.getByRole('link', { name: 'invents' }).click()
  await page.getByRole('button', { name: 'Show evidence' }).first().press('Enter')
  const first = await page.locator('mark:focus').textContent()
  await use(page, 'n', 'Next evidence')
  expect([first, await page.locator('mark:focus').textContent()].sort()).toEqual([
    'ZX81420977',
    'help@invented.example',
  ])
  await use(page, 'Escape', 'Back')
  expect(await page.locator('.finding:nth-of-type(2) :focus').textContent()).toBe('Show evidence')
})

test('a log that was only partly read has no score', async () => {
  const page = await open({ file: 'few.html' })
  await page.getByRole('link', { name: 'unread' }).click()
  expect(await page.locator('.message').textContent()).toContain('Not read: a part of kind "new"')
  expect(await page.locator('.facts').textContent()).not.toContain('Score')
})

test('five trials fit the screen with their steps level, and the first difference is marked', async () => {
  const page = await open('tracegate-report.html')
  await page.locator('.lead a').click()
  await page.getByRole('link', { name: 'Compare trials' }).click()
  await page.getByText('first differs at step 9').waitFor()
  const boxes = await Promise.all(
    (await page.locator('[data-step="9"]').all()).map((step) => step.boundingBox()),
  )
  expect(boxes.map(({ y }) => y)).toEqual(Array(5).fill(boxes[0].y))
  expect(boxes[4].x + boxes[4].width).toBeLessThan(page.viewportSize().width)
  const marks = await Promise.all(
    (await page.locator('mark.differs').all()).map((mark) => mark.boundingBox()),
  )
  expect(marks[1].y).toBe(marks[0].y)
  expect(await page.locator('mark.differs').allTextContents()).toEqual(['p9', 'p19'])
  expect(await page.locator('.card .failure').textContent()).toContain('Expected a call to read_page')
  await page.getByRole('button', { name: 'Trial 5' }).click()
  expect(await page.locator('.entry:focus').textContent()).toContain('First difference from Trial 1')
})
