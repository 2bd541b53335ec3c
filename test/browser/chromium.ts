import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { type Browser, chromium } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { openProject } from '../helpers/project.ts'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']

// Each test file that imports this module gets its own project and browser.
export const project = openProject({})
let browser: Browser

beforeAll(async () => {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    NAMES.map((name) => join(folder, name)),
  )
  const executablePath = process.env.CHROMIUM_PATH || onPath.find((file) => existsSync(file))
  if (!executablePath) throw new Error('These tests need Chromium. Put it on PATH, or set CHROMIUM_PATH.')
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
})

afterAll(async () => {
  await browser?.close()
  project.remove()
})

/** Opens a report. The test fails if the page logs an error, breaks its policy or makes a request. */
export async function open({ file = 'tracegate-report.html', hash = '', ...options } = {}) {
  const page = await browser.newPage(options)
  const url = pathToFileURL(project.path(file)).href
  const trouble = []
  page.on('pageerror', (error) => trouble.push(error.message))
  page.on('console', (message) => trouble.push(message.text()))
  page.on('request', (request) => request.url().startsWith(url) || trouble.push(request.url()))
  onTestFinished(async () => {
    await page.close()
    expect(trouble).toEqual([])
  })
  page.setDefaultTimeout(10_000)
  await page.goto(url + hash)
  return page
}

export const PHONE = { viewport: { width: 360, height: 700 } }

export const shows = (page, name) => page.getByRole('heading', { level: 1, name }).waitFor()

/** Whether an element is on the screen, with nothing over it. */
export const isInView = (locator) =>
  locator.evaluate((element) => {
    const [{ x, y, width, height }] = element.getClientRects()
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2))
  })
