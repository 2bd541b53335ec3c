import { orderIn, supportScript } from './support-eval.ts'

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
