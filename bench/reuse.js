// npm run bench:reuse   Counts the calls that -u pays for after ordinary edits, against the requests that changed.
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { isJudge, ruling } from '../test/helpers/scripted-judge.js'
import { listen } from '../test/helpers/scripted-server.js'
import { install, ROOT, start, VITEST, write } from './workspace.js'

const TASKS = 30

install()
const model = await listen((request) => {
  if (isJudge(request)) return ruling(request, () => undefined, { question2: { findings: [] } })
  const { system, input, results, body } = request
  if (!body.tools) return `Title of ${input}`
  // Two tasks in three need no tool, and one in three needs two calls of it.
  const needs = Number(/\d+/.exec(input)) % 3 ? 0 : 2
  return results.length < needs ? { calls: [['look', { page: results.length }]] } : `${system} ${results}`
})

const files = {
  '.gitignore': 'node_modules\n.tracegate\n',
  'vitest.config.ts':
    "import { tracegate } from 'tracegate/plugin'\nexport default { plugins: [tracegate({ model: 'scripted' })] }",
  'chat.md': 'Answer kindly.',
  'title.md': 'Write a title.',
  'pages.json': '["one", "two"]',
  'rubric.txt': 'The reply is warm.',
  'chat.eval.ts': `import { readFileSync } from 'node:fs'
    import Anthropic from '@anthropic-ai/sdk'
    import { defineEval, prompt } from 'tracegate'
    import pages from './pages.json'
    const ask = (fields) => new Anthropic().messages.create({ model: 'scripted', max_tokens: 99, ...fields })
    defineEval('chatbot', {
      prompts: { chat: prompt('./chat.md'), title: prompt('./title.md') },
      async agent({ input, prompts }) {
        const messages = [{ role: 'user', content: input }]
        await ask({ system: prompts.title, messages })
        for (;;) {
          const { content } = await ask({ system: prompts.chat, messages, tools: [{ name: 'look', input_schema: { type: 'object' } }] })
          const [{ id, input: given, text }] = content
          if (text) return text
          const result = JSON.stringify({ text: pages[given.page], requestId: crypto.randomUUID() })
          messages.push({ role: 'assistant', content }, { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: result }] })
        }
      },
      judge: true,
      patterns: [{ name: 'coldness', rubric: readFileSync('rubric.txt', 'utf8') }],
      tasks: Array.from({ length: ${TASKS} }, (_, index) => 'Question ' + index),
      assert() {},
    })`,
}

const git = (...args) =>
  execFileSync('git', ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com', ...args], {
    cwd: join(ROOT, 'app'),
    stdio: 'pipe',
  })

/** The requests of one run, without the ids that are new each time. */
async function requestsOf(args, env) {
  const { code, output } = await start('app', [process.execPath, VITEST, 'run', ...args], {
    ...model.env,
    ...env,
  }).done
  if (code !== 0) throw new Error(output.slice(-3000))
  return model.requests.splice(0).map(({ body }) =>
    JSON.stringify(body)
      .replace(/[\da-f-]{36}/g, 'id')
      .replace(/[\da-f]{8,}/g, 'mark'),
  )
}
const everyRequest = () => requestsOf([], { TRACEGATE_MODE: 'record' })

/** Makes a branch with one edit, recorded. Returns the requests that a whole run of it makes. */
async function branch(name, edit) {
  git('checkout', '--force', '-b', name, 'base')
  write('app', edit)
  const paid = await requestsOf(['-u'])
  git('commit', '--all', '--message', name)
  const all = await everyRequest()
  git('checkout', '.')
  return { paid, all }
}

write('app', files)
const base = await everyRequest()
git('init', '--initial-branch', 'base')
git('add', '.')
git('commit', '--message', 'base')

const rows = []
function count(name, { paid, all }, known) {
  rows.push({
    edit: name,
    requests: all.length,
    changed: all.filter((request) => !known.includes(request)).length,
    paid: paid.length,
  })
}
count('The chat prompt', await branch('chat', { 'chat.md': 'Answer briefly.' }), base)
const title = await branch('title', { 'title.md': 'Write a short title.' })
count('The title prompt', title, base)
const late = await branch('late', { 'pages.json': '["one", "three"]' })
count('A late result', late, base)
count('A rubric', await branch('rubric', { 'rubric.txt': 'The reply is kind.' }), base)
git('checkout', 'title')
try {
  git('merge', 'late')
  throw new Error('The snapshots did not conflict.')
} catch (error) {
  if (!error.status) throw error
}
count(
  'A merge of the title prompt and the late result',
  { paid: await requestsOf(['-u']), all: await everyRequest() },
  [...title.all, ...late.all],
)

console.table(rows)
model.close()
if (rows.some(({ changed, paid }) => changed !== paid)) process.exitCode = 1
