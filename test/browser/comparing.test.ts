import { beforeAll, expect, test } from 'vitest'
import { config } from '../helpers/project.ts'
import { listen } from '../helpers/scripted-server.js'
import { isInView, open, PHONE, project, shows } from './chromium.ts'

const EVALS = `import OpenAI from 'openai'
import { defineEval, tool } from 'tracegate'
const tools = [tool({ name: 'book', input: { type: 'object' }, run: () => ({ id: crypto.randomUUID() }) })]
const check = (name, options) => defineEval(name, { tasks: [name], threshold: 1, concurrent: false, ...options })
const ask = async (system, content) => {
  const messages = [{ role: 'system', content: system }, { role: 'user', content }]
  return (await new OpenAI().chat.completions.create({ model: 'scripted', messages })).choices[0].message.content
}
check('parallel', { trials: 2, async agent() {
  const notes = await Promise.all(['a', 'b', 'c', 'd'].map((part) => ask('You research part ' + part, 'part ' + part)))
  return ask('You write.', 'write ' + notes)
} })
check('keys', { tools, trials: 2 })
check('outage', { trials: 3 })
check('ten', { trials: 10, assert: ({ expect, trace }) => expect(trace.output).toBe('Right.') })
const rules = (last) => [...Array(29).keys()].map((rule) => 'Rule ' + rule + ' is about something else.\\n').join('') + last
check('prompts', { variants: {
  current_production: { prompt: rules('Refund within thirty days.') },
  experimental: { prompt: rules('Refund within ninety days.') },
} })
`

beforeAll(async () => {
  const trials = {}
  const model = await listen(({ input, step }) => {
    if (step === 1) trials[input] = (trials[input] ?? 0) + 1
    const trial = trials[input]
    if (input.startsWith('part')) {
      const place = 'abcd'.indexOf(input.at(-1))
      return { text: `Notes on ${input}`, delay: 100 * (trial === 1 ? place : 3 - place) }
    }
    if (input.startsWith('write')) return trial === 1 ? 'It is settled.' : 'It is open.'
    if (input === 'outage' && trial === 3)
      return { raw: (response) => response.writeHead(400).end('{"error":{"message":"No capacity"}}') }
    if (input === 'ten') return trial === 1 || trial === 9 ? 'Wrong.' : 'Right.'
    if (input !== 'keys' || step > 2) return 'Done.'
    const book = (to, seats) => ['book', trial === 1 ? { to, seats } : { seats, to }]
    return { calls: step === 1 ? [book('Bern', 1)] : [book('Oslo', 1), book('Rome', trial), book('Riga', 1)] }
  })
  project.write({ 'vitest.config.ts': config(), 'a.eval.ts': EVALS })
  await project.run([], model.env)
  model.close()
  await project.cli(['report'])
  await project.cli(['report', '__traces__', '-o', 'named.html'])
})

async function compare(name, { file = 'tracegate-report.html', ...options } = {}) {
  const page = await open({ file, hash: `#eval=${name}`, ...options })
  await page.locator('td.name a').first().click()
  await page.getByRole('link', { name: 'Compare' }).click()
  await page.locator('.runs').waitFor()
  return page
}
const texts = (page, selector) => page.locator(selector).allTextContents()

test.for(['tracegate-report.html', 'named.html'])(
  'the order in which concurrent calls finish is no difference, in %s',
  async (file) => {
    const page = await compare('parallel', { file })
    expect(await page.locator('.runs').textContent()).toContain('first differs at step 5')
    expect(await texts(page, 'mark.differs')).toEqual(['settled.', 'open.'])
    expect(await page.locator('.diff').count()).toBe(0)
  },
)

test('the order of keys and a new UUID are no difference', async () => {
  const page = await compare('keys')
  expect(await texts(page, '.entry.differs .text')).toEqual([
    'book({"to":"Rome","seats":1})',
    'book({"seats":2,"to":"Rome"})',
  ])
  expect(await texts(page, 'mark.differs')).toEqual(['1', '2'])
})

test('a trial that met a provider error is counted, and shown with the error', async () => {
  const page = await compare('outage')
  expect(await page.locator('h1 + p').textContent()).toBe('2 of 3 trials passed, mean score 100.')
  expect(await page.locator('.trials > .card').last().textContent()).toMatch(/^Trial 3error.*No capacity/s)
})

test('variants show the diff of their prompts, wherever it is in them', async () => {
  const page = await compare('prompts')
  expect(await texts(page, 'del, ins')).toEqual(['thirty', 'ninety'])
  expect(await isInView(page.locator('ins'))).toBe(true)
})

test.for([{}, PHONE])('the reference trial stays beside trial 9 of ten, with %j', async (options) => {
  const page = await compare('ten', options)
  await page.getByRole('button', { name: 'Trial 9' }).click()
  const reply = (trial) =>
    page.locator('.card', { hasText: new RegExp(`^Trial ${trial}`) }).locator('.reply mark')
  expect([await isInView(reply(2)), await isInView(reply(9))]).toEqual([true, true])
})

/** The words that are drawn on two lines, though they are short enough for one. */
function brokenWords() {
  const broken = []
  const nodes = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)
  for (let node = nodes.nextNode(); node; node = nodes.nextNode())
    for (const { 0: word, index } of node.data.matchAll(/\b\w{2,18}\b/g)) {
      const range = new Range()
      range.setStart(node, index)
      range.setEnd(node, index + word.length)
      const lines = new Set(Array.from(range.getClientRects(), ({ top }) => top))
      if (lines.size > 1 && !node.parentElement.closest('.text, .message, .place')) broken.push(word)
    }
  return { broken, width: document.documentElement.scrollWidth }
}

test('on a phone no label breaks within a word', async () => {
  const page = await compare('prompts', PHONE)
  const fits = { broken: [], width: 360 }
  expect(await page.evaluate(brokenWords)).toEqual(fits)
  await page.getByRole('link', { name: 'experimental' }).click()
  await shows(page, '[experimental]')
  expect(await page.evaluate(brokenWords)).toEqual(fits)
  await page.keyboard.press('Escape')
  await page.getByLabel('Search').waitFor()
  expect(await page.evaluate(brokenWords)).toEqual(fits)
})
