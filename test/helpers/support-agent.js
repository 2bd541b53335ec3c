/** The files of a small order-support eval. `options` go into `defineEval`, after the others. */
export function supportProject(options = '') {
  return {
    'prompts/support.md': 'You help with orders.\nAlways look the order up first.\n',
    'evals/support.eval.ts': `
import { defineEval, prompt, tool } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'

const getOrder = tool({
  name: 'get_order',
  description: 'Look up an order by id',
  input: z.object({ id: z.string() }),
  run: ({ id }, { state }) => {
    state.lookups++
    return { id, status: 'shipped' }
  },
})

defineEval('support agent', {
  prompt: prompt('../prompts/support.md'),
  tools: [getOrder],
  setup: () => ({ lookups: 0 }),
  tasks: ['Where is order A-1001?', { name: 'second order', input: 'Where is order B-2002?' }],
  assert({ trace, state }) {
    expect(trace).not.toHavePattern('hallucination')
    expect(trace).toHaveCalledTool('get_order')
    expect(state.lookups).toBe(1)
  },
  ${options}
})
`,
  }
}

export const orderIn = (text) => /[A-Z]-\d+/.exec(text)?.[0] ?? 'A-1001'

/** Looks the order up, then reports its status. */
export function supportScript({ input, results }) {
  const id = orderIn(input)
  return results.length
    ? `Order ${id} has shipped.`
    : { thinking: 'I should look it up.', calls: [['get_order', { id }]] }
}

export const CURE = 'Never invent details.'

export const isRewriter = ({ system }) => system.startsWith('You rewrite')

const currentPrompt = ({ input }) => /<current_prompt>\n([\s\S]*)\n<\/current_prompt>/.exec(input)[1]

/** An agent that makes up a tracking number until its prompt says not to, and a rewriter that adds `line`. */
export const weakAgent =
  (line = CURE) =>
  (request) => {
    if (isRewriter(request)) {
      return `<prompt>\n${currentPrompt(request)}\n${line}\n</prompt>\n<changes>\n- Forbid invention | It made up a number\n</changes>`
    }
    if (!request.results.length || request.system.includes(CURE)) return supportScript(request)
    return `Order ${orderIn(request.input)} has shipped, with tracking number ZX81420977.`
  }
