import { config } from '../helpers/project.ts'
import { listen } from '../helpers/scripted-server.js'
import { orderIn, supportProject } from '../helpers/support-agent.js'
import { project } from './chromium.ts'

export const MARKUP =
  '</script><!--<script><img src=x onerror="document.title=\'owned\'"><b>bold</b> &amp; 注文 \u001b[31m'

const OPTIMIZE = `
import { optimizePrompt } from 'tracegate/core'
let runs = 0
await optimizePrompt({
  prompt: 'You help with orders.\\nBe brief.',
  tasks: ['a', 'b', 'c', 'd', 'e', 'f'],
  saveArtifacts: true,
  evaluate: ({ prompt }) => ({ score: (prompt.includes('look') ? 85 : prompt.includes('Guess') ? 25 : 45) + (runs++ % 5) * 2 }),
  propose: ({ iteration }) => 'You help with orders.\\n' + (iteration === 1 ? 'Guess.' : 'Always look the order up <first>.'),
})
`

/** Fills the project with one scripted run (two trials a task, one invented fact, markup, an error) and an optimization. */
export async function recordRun() {
  let answers = 0
  const model = await listen(({ input, results }) => {
    const id = orderIn(input)
    if (!results.length)
      return { thinking: 'I should look it up.', calls: [['get_order', { id }]], delay: 30 }
    if (input.includes('script')) return `Order ${id} has shipped. ${MARKUP}`
    const invents = id === 'B-2002' && answers++ === 0
    return `Order ${id} has shipped.${invents ? ' Your tracking number is ZX81420977.' : ''}`
  })
  const files = supportProject('trials: 2, threshold: 80')
  project.write({
    ...files,
    // One at a time, so that it is the first trial that invents.
    'vitest.config.ts': config(
      "{ model: 'scripted', concurrency: 1, prices: { scripted: { input: 3, output: 15 } } }",
    ),
    'evals/support.eval.ts': files['evals/support.eval.ts'].replace(
      'tasks: [',
      `tasks: [${JSON.stringify(MARKUP)}, `,
    ),
    'evals/broken.eval.ts': `import { defineEval } from 'tracegate'
      defineEval('broken agent', { tasks: ['Say hello'], threshold: 50, agent() { throw new Error('no database') } })`,
    'optimize.js': OPTIMIZE,
  })
  await project.run([], model.env)
  model.close()
  await project.node('optimize.js')
}
