import { beforeAll, expect, test } from 'vitest'
import { open, project, shows } from './chromium.ts'
import { MARKUP, recordRun } from './fixture.ts'

beforeAll(async () => {
  await recordRun()
  expect((await project.cli(['report'])).output).toContain('7 traces and 1 optimization')
})

const names = (page) => page.locator('td.name a').allTextContents()

test('the overview lists the worst first, and filters and sorts', async () => {
  const page = await open()
  await shows(page, '4 tasks: 2 passed, 1 failed, 1 error (rules only)')
  expect((await names(page)).slice(0, 2)).toEqual(['second order (trial 1)', 'Say hello'])

  await page.getByLabel('pattern', { exact: true }).selectOption('hallucination')
  expect(await names(page)).toEqual(['second order (trial 1)'])
  await page.getByLabel('pattern', { exact: true }).selectOption('')
  await page.getByLabel('Search').fill('nothing like this')
  expect(await page.locator('td.empty').textContent()).toBe('No trace matches.')
  await page.getByLabel('Search').fill('b-2002 SECOND')
  await page.getByRole('button', { name: 'Score' }).click()
  await page.getByRole('button', { name: 'Score' }).click()
  expect(await names(page)).toEqual(['second order (trial 2)', 'second order (trial 1)'])

  await page.reload()
  expect(await names(page)).toEqual(['second order (trial 2)', 'second order (trial 1)'])
})

test('a trace has its own link, its failure, highlighted evidence and charts', async () => {
  const overview = await open()
  const hash = await overview.getByRole('link', { name: 'second order (trial 1)' }).getAttribute('href')
  const page = await open({ hash })
  expect(await page.locator('.message').textContent()).toContain('Expected no hallucination')
  expect(await page.locator('mark').allTextContents()).toEqual(['ZX81420977'])
  expect(await page.locator('.reply:has(mark) .caption').textContent()).toContain('hallucination')
  await page.getByRole('button', { name: 'Show evidence' }).click()
  expect(await page.locator(':focus').textContent()).toBe('ZX81420977')
  expect(await page.getByRole('img', { name: 'Input tokens by step' }).locator('rect').count()).toBe(2)
  expect(await page.getByRole('img', { name: 'Time by step' }).count()).toBe(1)

  await page.getByRole('link', { name: 'Compare trials' }).click()
  await page.getByText('1 of 2 trials passed').waitFor()
  const [left, right] = await Promise.all(
    (await page.locator('.trials > *').all()).map((one) => one.boundingBox()),
  )
  expect(right.y).toBe(left.y)
  expect(right.x).toBeGreaterThan(left.x + left.width)
})

test('an error is shown as one, with no score', async () => {
  const page = await open()
  await page.locator('.lead').getByRole('link', { name: 'Say hello' }).click()
  expect(await page.locator('.message').textContent()).toBe('no database')
  expect(await page.locator('.facts').textContent()).not.toContain('Score')
})

test('markup in a trace stays text', async () => {
  const page = await open()
  await page.getByRole('link', { name: '</script>' }).first().click()
  expect(await page.locator('.reply .text').textContent()).toContain(MARKUP.replace('\u001b', '\\x1b'))
  expect(await page.locator('img, b').count()).toBe(0)
  expect(await page.title()).toMatch(/^<\/script>.* · tracegate$/)
})

test('it works by keyboard alone', async () => {
  const page = await open()
  await page.keyboard.press('/')
  await page.keyboard.type('second')
  while (!(await page.locator('td.name a:focus').count())) await page.keyboard.press('Tab')
  await page.keyboard.press('Enter')
  await shows(page, 'second order (trial 1)')
  await page.keyboard.press('j')
  await shows(page, 'second order (trial 2)')
  await page.keyboard.press('Escape')
  expect(await page.locator('td.name a:focus').textContent()).toBe('second order (trial 2)')
  expect(await names(page)).toHaveLength(2)
})

test("the optimization view has the scores, the noise band and each rewrite's diff", async () => {
  const page = await open({ hash: '#optimization' })
  const chart = page.getByRole('img', { name: 'Score by iteration' })
  expect(await chart.locator('circle').count()).toBe(3)
  expect((await chart.locator('.band').boundingBox()).height).toBeGreaterThan(2)
  expect(await page.locator('[data-sign="+"]').textContent()).toBe('Always look the order up <first>.')
  expect(await page.locator('tbody .badge').allTextContents()).toEqual(['original', 'dropped', 'confirmed'])
  await page.getByRole('button', { name: 'Rewrite 1' }).click()
  expect(await page.locator('ins').allTextContents()).toEqual(['Guess'])
})

test('a rewrite that confirmation rejected says so, with its own time and only its changed words coloured', async () => {
  const summary = JSON.parse(project.read('.tracegate/optimize/summary.json'))
  Object.assign(summary, { improved: false, finishedAt: '2020-02-03T12:00:00Z' })
  Object.assign(summary.confirmation, { accepted: false, reason: 'its gain is within noise' })
  summary.history[2].prompt = 'You help with refunds.\nBe brief.'
  project.write({ 'old/summary.json': JSON.stringify(summary) })
  await project.cli(['report', '--artifacts-dir', 'old', '-o', 'old.html'])
  const page = await open({ file: 'old.html', hash: '#optimization', locale: 'en-US', timezoneId: 'UTC' })
  expect(await page.locator('.badge.bad').allTextContents()).toEqual(['rejected', 'rejected'])
  expect(await page.locator('.badge.good').count()).toBe(0)
  expect(await page.locator('time:visible').textContent()).toContain('Feb 3, 2020')
  expect(await page.locator('del, ins').allTextContents()).toEqual(['orders', 'refunds'])
})

test('it follows the colour scheme, and fits a phone', async () => {
  const page = await open({ colorScheme: 'dark', viewport: { width: 360, height: 700 } })
  const brightness = () =>
    page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)))
  const pageWidth = () => page.evaluate(() => document.documentElement.scrollWidth)
  expect(await brightness()).toBeLessThan(50)
  await page.getByRole('button', { name: 'light and dark' }).click()
  expect(await brightness()).toBeGreaterThan(200)
  expect(await pageWidth()).toBe(360)
  await page.getByRole('link', { name: 'second order (trial 1)' }).click()
  await shows(page, 'second order (trial 1)')
  expect(await pageWidth()).toBe(360)
})

test('2,000 imported traces are drawn a page at a time, and a long reply unfolds', async () => {
  const chat = (_, index) =>
    JSON.stringify({
      id: `chat-${index}`,
      messages: [
        { role: 'user', content: 'Tell me a story.' },
        { role: 'assistant', content: `${'and then '.repeat(index === 1999 ? 500 : 5)}the end` },
      ],
    })
  project.write({ 'chats.jsonl': Array.from({ length: 2000 }, chat).join('\n') })
  expect((await project.cli(['report', 'chats.jsonl', '-o', 'chats.html'])).code).toBe(0)
  const page = await open({ file: 'chats.html' })
  expect(await names(page)).toHaveLength(100)
  await page.getByRole('button', { name: 'Show more' }).click()
  expect(await names(page)).toHaveLength(300)
  await page.getByLabel('Search').fill('chat-1999')
  await page.getByRole('link', { name: 'chat-1999' }).click()
  await page.getByRole('button', { name: 'more characters' }).click()
  expect(await page.locator('.reply .text').textContent()).toBe(`${'and then '.repeat(500)}the end`)
})
