import { expect, test } from 'vitest'
import { startModel } from '../helpers/model-server.ts'
import { isJudge, ruling } from '../helpers/scripted-judge.js'
import { open, project } from './chromium.ts'

test('a trace says why the judge dismissed a finding, as text', async () => {
  const dismissal = { upheld: false, reason: 'It is <b>an example</b> of the format.' }
  const model = await startModel((request) => {
    if (isJudge(request)) return ruling(request, () => dismissal)
    return request.results.length ? 'Your tracking number is ZX81420977.' : { calls: [['get_order', {}]] }
  })
  project.write({
    'a.eval.ts': `import { defineEval, tool } from 'tracegate'
      defineEval('support', { judge: true, threshold: 90, tasks: ['My order'], tools: [tool({ name: 'get_order', run: () => 'shipped' })] })`,
  })
  expect((await project.run([], model.env)).code).toBe(0)
  await project.cli(['report'])
  const page = await open()
  await page.getByRole('link', { name: 'My order' }).first().click()
  await expect.poll(() => page.locator('body').innerText()).toContain(dismissal.reason)
})
