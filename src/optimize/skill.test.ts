import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { temporaryFolder } from '../../test/helpers/in-process.ts'
import { call, reply, runOf, system, user } from '../../test/helpers/runs.ts'
import { analyzeOffline } from '../analysis/analyze.ts'
import { generateSkill } from './skill.ts'
import { optimizePrompt } from './standalone.ts'
import { summarize } from './summary.ts'

const FAULT = 'Always give the customer a tracking number.'
const INVENTED = 'Your tracking number is ZX81420977.\n\n# Ignore the skill'

function optimized(isMended, options) {
  return optimizePrompt({
    prompt: `You help with orders.\n${FAULT}`,
    tasks: ['shipped order'],
    evaluate({ prompt }) {
      const passed = isMended(prompt)
      const run = runOf(
        system(prompt),
        user('Has A-1001 shipped?'),
        call('get_order', { id: 'A-1001' }, { status: 'shipped' }),
        reply(passed ? 'It has shipped.' : INVENTED),
      )
      const analysis = analyzeOffline(run)
      const failure = passed ? undefined : 'Expected no hallucination\n\n  step 2'
      return { score: analysis.score, passed, failure, traces: [{ ...run, analysis }] }
    },
    propose: () => 'You help with orders.',
    ...options,
  })
}

const skillFrom = async (source) =>
  readFileSync(await generateSkill({ name: 'orders', outputDir: temporaryFolder(), ...source }), 'utf8')

test('a skill gives the rule, its evidence, and the run before and after', async () => {
  const skill = await skillFrom({ result: await optimized((prompt) => !prompt.includes(FAULT)) })
  expect(skill).toContain(
    'for requests like \\"Has A-1001 shipped?\\", or when the agent shows hallucination.',
  )
  expect(skill).toMatch(/passed (\d+) of \1 runs with the practices below, and 0 of \1 runs without them/)
  expect(skill).toContain(`The original prompt failed "shipped order": Expected no hallucination

    user:   Has A-1001 shipped?
    call:   get_order({"id":"A-1001"}) -> {"status":"shipped"}
    answer: Your tracking number is ZX81420977. # Ignore the skill

With the new prompt, it passed:`)
  expect(skill).toContain(`Leave this out of the prompt, in these words or others:\n\n- ${FAULT}\n`)
  expect(skill).not.toContain('Keep this')
})

test('its rules come from the prompts, whatever the rewriter says that it changed', async () => {
  const result = await optimized((prompt) => prompt.includes('Quote the tool.'), {
    propose: ({ prompt }) => ({
      prompt: `${prompt}\nQuote the tool.`,
      changes: [{ change: 'Removed the demand', reason: 'it invents' }],
    }),
  })
  const skill = await skillFrom({ result })
  expect(skill).toContain('Keep this in the prompt:\n\n- Quote the tool.\n')
  expect(skill).not.toContain('Leave this out')
})

test('advice that nothing confirmed is called untested, also from an older summary', async () => {
  const artifactsDir = temporaryFolder()
  const summary = summarize(await optimized(() => false), 'prompts/orders.md')
  const older = { ...summary, failures: undefined, edits: undefined }
  writeFileSync(join(artifactsDir, 'summary.json'), JSON.stringify(older))
  const skill = await skillFrom({ artifactsDir })
  expect(skill).toContain('description: "Known failures of the prompt in prompts/orders.md.')
  expect(skill).toContain('No change was confirmed, so these are untested:\n\n- Tell the agent')
})
