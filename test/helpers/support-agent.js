const JSON_SCHEMA = "{ type: 'object', properties: { id: { type: 'string' } }, required: ['id'] }"

/**
 * The files of a small order-support eval. `options` go into `defineEval`, after the others.
 * zod is left out unless it is asked for, as each worker would have to load it.
 */
export function supportProject(options = '', { withZod = false } = {}) {
  return {
    'prompts/support.md': 'You help with orders.\nAlways look the order up first.\n',
    'evals/support.eval.ts': `
import { defineEval, prompt, tool } from 'tracegate'
import { expect } from 'vitest'
${withZod ? "import { z } from 'zod'" : ''}

const getOrder = tool({
  name: 'get_order',
  description: 'Look up an order by id',
  input: ${withZod ? 'z.object({ id: z.string() })' : JSON_SCHEMA},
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

/** Plugin options for a test of what surrounds a rewrite. Each small edit that is tried starts a worker. */
export const ONLY_REWRITES =
  "{ model: 'scripted', prices: { scripted: { input: 0, output: 0 } }, optimize: { smallEdits: false } }"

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
