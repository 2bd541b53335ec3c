import { beforeAll, expect, test } from 'vitest'
import { listen } from '../helpers/scripted-server.js'
import { open, project } from './chromium.ts'

const EVALS = `
import { defineEval } from 'tracegate'
const right = { name: 'right', threshold: 100, score: ({ trace, expected }) => (trace.output === expected ? 100 : 0) }
const city = (name) => ({ name, input: 'Spell ' + name, expected: name })
defineEval('cities', {
  tasks: ['Paris', 'Rome', 'Oslo', 'Bern', 'Riga', 'Baku', 'Lima', 'Doha'].map(city),
  scorers: [right],
  minPassRate: 0.1,
  variants: { current: { prompt: 'Be careful.' }, '<b>terse': { prompt: 'Be brief.' } },
})
defineEval('rivers', { tasks: [city('Nile'), city('Elbe'), city('Ebro'), { ...city('Oder'), fails: true }], scorers: [right] })
defineEval('lakes', { tasks: [city('Como')], scorers: [right], trials: 2, passRate: 0.5 })
`

// Between two recordings, Nile breaks and Elbe is fixed. The terse variant gets only Paris right.
beforeAll(async () => {
  let wrong = ['Elbe', 'Ebro', 'Oder']
  let lakes = 0
  const model = await listen(({ input, system }) => {
    const name = input.slice('Spell '.length)
    const isWrong = system?.includes('brief')
      ? name !== 'Paris'
      : name === 'Como'
        ? lakes++ % 2
        : wrong.includes(name)
    return isWrong ? 'Lyon' : name
  })
  project.write({ 'a.eval.ts': EVALS })
  await project.run([], model.env)
  wrong = ['Nile', 'Ebro', 'Oder']
  project.edit('a.eval.ts', "'rivers', {", "'rivers', { prompt: 'Spell it.',")
  await project.run(['-u'], model.env)
  model.close()
  await project.cli(['report'])
})

const lead = (page, title) => page.locator('.lead', { has: page.getByRole('heading', { name: title }) })

test('the overview leads with what broke or was fixed, and why', async () => {
  const page = await open()
  expect(await page.locator('h2').allTextContents()).toSatisfy((titles) =>
    titles.join().startsWith('Broke (8),Fixed (1),Also failed (1),'),
  )
  expect(await lead(page, 'Broke').locator('li').first().textContent()).toMatch(
    /^Nile rivers · passed in its earlier snapshot.*right/,
  )
  expect(await lead(page, 'Broke').textContent()).toContain(
    'Rome [<b>terse] cities · passed with current · tolerated',
  )
  expect(await lead(page, 'Fixed').getByRole('link').textContent()).toBe('Elbe')
  await lead(page, 'Failed').getByRole('link', { name: 'Ebro' }).click()
  expect(await page.locator('.message').textContent()).toContain('right')
})

test('a tolerated failure says so, and is listed below the real ones', async () => {
  const page = await open()
  const results = await page.getByRole('region', { name: 'Traces' }).locator('.badge').allTextContents()
  expect(results.slice(0, 12)).toEqual(['failed', 'failed', ...Array(9).fill('tolerated'), 'passed'])
  for (const [name, option] of [
    ['Oder', 'fails'],
    ['Como', 'passRate'],
    ['Rome', 'minPassRate'],
  ]) {
    const own = await open({ hash: '#result=tolerated' })
    await own.getByRole('region', { name: 'Traces' }).getByRole('link', { name }).click()
    expect(await own.locator('.message.warning').textContent()).toMatch(new RegExp(`^Tolerated.*"${option}"`))
    expect(await own.locator('.title .badge').textContent()).toBe('tolerated')
  }
})

test("scorers' values are a column, and come before the score of a trace", async () => {
  const page = await open({ hash: '#eval=rivers' })
  const traces = page.getByRole('region', { name: 'Traces' })
  await traces.getByRole('button', { name: 'right' }).click()
  await traces.getByRole('button', { name: 'right' }).click()
  expect(await traces.locator('td:nth-child(3)').allTextContents()).toEqual(['100', '0', '0', '0'])
  await traces.getByRole('link', { name: 'Nile' }).click()
  expect(await page.locator('.facts').textContent()).toMatch(/^right0Score100/)
})

test("the variants have a table with a verdict, and a task's are side by side", async () => {
  const page = await open()
  expect(await page.getByRole('region', { name: 'Variants of cities' }).textContent()).toMatch(
    /current100%.*baseline<b>terse13%.*Against current: worse, pass rate 100% → 12.5%/,
  )
  await page.getByLabel('variant', { exact: true }).selectOption('current')
  await page.getByRole('link', { name: 'Rome [current]' }).click()
  await page.getByRole('link', { name: 'Compare variants' }).click()
  const cards = page.getByRole('region', { name: 'Variants' }).locator('.card')
  await cards.first().waitFor()
  expect(await cards.allTextContents()).toEqual([
    expect.stringMatching(/^currentpassedright\s100.*Be careful.*Rome/s),
    expect.stringMatching(/^<b>tersetoleratedright\s0.*Be brief.*Lyon/s),
  ])
  const [left, right] = await Promise.all((await cards.all()).map((one) => one.boundingBox()))
  expect(right.y).toBe(left.y)
  expect(right.x).toBeGreaterThan(left.x + left.width)
})

test('the overview fits a phone', async () => {
  const page = await open({ viewport: { width: 360, height: 700 } })
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
})

test('snapshots that are named show the outcome that they store', async () => {
  await project.cli(['report', '__traces__', '-o', 'named.html'])
  const page = await open({ file: 'named.html' })
  await page.getByRole('link', { name: 'Nile' }).click()
  expect(await page.locator('.title .badge').first().textContent()).toBe('failed')
  expect(await page.locator('.message').textContent()).toContain('right')
})
