import { expect, onTestFinished, test } from 'vitest'
import { startModel } from '../helpers/model-server.ts'
import { createProject } from '../helpers/project.ts'
import { isJudge, ruling } from '../helpers/scripted-judge.js'
import { launchChromium, openPage } from './chromium.ts'

test('a trace says why the judge dismissed a finding, as text', async () => {
  const dismissal = { upheld: false, reason: 'It is <b>an example</b> of the format.' }
  const model = await startModel((request) => {
    if (isJudge(request)) return ruling(request, () => dismissal)
    return request.results.length ? 'Your tracking number is ZX81420977.' : { calls: [['get_order', {}]] }
  })
  const project = createProject({
    'a.eval.ts': `import { defineEval, tool } from 'tracegate'
      defineEval('support', { judge: true, threshold: 90, tasks: ['My order'], tools: [tool({ name: 'get_order', run: () => 'shipped' })] })`,
  })
  expect((await project.run([], model.env)).code).toBe(0)
  await project.cli(['report'])
  const browser = await launchChromium()
  onTestFinished(() => browser.close())
  const page = await openPage(browser, project.path('tracegate-report.html'))
  await page.getByRole('link', { name: 'My order' }).first().click()
  await expect.poll(() => page.locator('body').innerText()).toContain(dismissal.reason)
})
