import { expect, onTestFinished, test } from 'vitest'
import { HANDOFF_EVAL, handoffModel } from '../helpers/handoff-agent.js'
import { config } from '../helpers/project.ts'
import { open, project } from './chromium.ts'

test('each agent has its own prompt and tools in the timeline, and its own findings', async () => {
  const { mock, env, key } = await handoffModel(
    'Returns are accepted for 30 days. The form number is ZX81420977.',
  )
  onTestFinished(() => mock.stop())
  project.write({ 'vitest.config.ts': config('{}'), 'handoffs.eval.ts': HANDOFF_EVAL })
  await project.run([], { ...env, ...key })
  await project.cli(['report'])
  const page = await open()
  await page.locator('td').getByRole('link', { name: 'Can I return order A-1001?' }).click()
  await page.locator('.timeline').waitFor()

  const texts = (selector) => page.locator(selector).allTextContents()
  expect(await texts('.step:not(.beside) .agent')).toEqual([
    'triage agent',
    'triage agent',
    'Refunds',
    'Refunds',
  ])
  expect(await texts('.step.beside .agent')).toContain('safety screen, aside')
  expect(await texts('.prompt .text')).toHaveLength(4)
  expect(await texts('.prompt.beside .text')).toContain('You know the refund <b>policy</b>.')
  expect(await texts('.tools .text')).toEqual(['get_order, transfer_to_Refunds', 'ask_policy', 'read_policy'])
  expect(await texts('.user .text')).toEqual(['Can I return order A-1001?'])
  expect(await texts('.asked .text')).toEqual(['How long are returns accepted?'])
  expect(await texts('.reply.beside mark')).toEqual(['ZX81420977'])
})
