// npm run bench:commands   Times each command and matcher on a small input, and on one ten times as large.
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { listen } from '../test/helpers/scripted-server.js'
import { shopScript, writeSuite } from './suites.js'
import { CLI, install, measure, medians, ROOT, VITEST, write } from './workspace.js'

const COMMANDS = {
  show: () => ['show', '__traces__'],
  stats: () => ['stats', '__traces__'],
  analyze: () => ['analyze', '__traces__'],
  report: () => ['report'],
  diff: () => ['diff'],
  add: (round) => ['add', '__traces__', '--to', `tasks-${round}.csv`],
  'add --generate': (round) => ['add', '__traces__', '--generate', '1', '--to', `written-${round}.csv`],
  calibrate: () => ['calibrate', '__traces__', '--labels', 'labels.csv'],
  mutate: () => ['mutate'],
}
const MATCHERS = [
  ".not.toHavePattern('hallucination')",
  '.toScoreAtLeast(1)',
  ".toHaveCalledTool('read', { page: steps - 1 })",
  ".toHaveCalledToolTimes('read', steps - 1)",
  ".toMatchTrajectory(Array(steps - 1).fill('read'))",
  ".toMatchTrajectory(pages.toReversed(), { mode: 'unordered' })",
  ".toCallToolsInOrder(Array(steps - 1).fill('read'))",
  ".toRecoverFrom('read')",
  '.toStayWithin({ steps })',
  ".not.toHaveDiagnostic('slow_step')",
]
const WRITTEN = JSON.stringify({ tasks: [{ input: 'Where is it?', should: 'The agent asks for the id.' }] })

install()
const model = await listen(shopScript)
const recorded = async (project, args = []) => measure(project, [VITEST, 'run', ...args], model.env)

/** A suite whose prompt has changed since its last commit. */
async function suiteOf(files) {
  const project = writeSuite('tracegate', files, 50)
  const folder = join(ROOT, project)
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b.c', ...args], { cwd: folder })
  await recorded(project)
  for (const args of [
    ['init', '-q'],
    ['add', '__traces__'],
    ['commit', '-qm', 'Record'],
  ])
    git(...args)
  for (const name of readdirSync(folder).filter((file) => file.endsWith('.eval.ts')))
    write(project, { [name]: readFileSync(join(folder, name), 'utf8').replace('Always look', 'Look') })
  await recorded(project, ['-u'])
  const snapshots = readdirSync(join(folder, '__traces__'), { recursive: true }).filter((name) =>
    name.endsWith('.jsonl'),
  )
  write(project, {
    'labels.csv': `id,hallucination\n${snapshots.map((name) => `__traces__/${name}:1,no`).join('\n')}`,
  })
  return project
}

const [small, large] = [await suiteOf(2), await suiteOf(20)]
model.script = () => WRITTEN
console.log('| CPU time | 100 tasks | 1,000 tasks |\n|---|---|---|')
let round = 0
for (const [name, argsOf] of Object.entries(COMMANDS)) {
  const on = (project) => () => measure(project, [CLI, ...argsOf(round++)], model.env)
  const { few, many } = await medians(3, { few: on(small), many: on(large) })
  console.log(`| \`${name}\` | ${few.cpu.toFixed(2)} s | ${many.cpu.toFixed(2)} s |`)
}

model.script = ({ input, step }) =>
  step < Number(input) ? { calls: [['read', { page: step }]] } : 'I have read them.'
write('matchers', {
  'vitest.config.ts': `import { tracegate } from 'tracegate/plugin'
    export default { plugins: [tracegate({ model: 'scripted', budget: { calls: 1e6 } })] }`,
  'a.eval.ts': `import { writeFileSync } from 'node:fs'
    import { defineEval } from 'tracegate'
    const tools = [{ name: 'read', input: { type: 'object' }, run: ({ page }) => (page > 1 ? { page } : { error: 'Busy' }) }]
    defineEval('pages', { tools, maxTurns: 1000, tasks: ['100', '1000'], assert({ trace, task, expect }) {
      const steps = Number(task.input)
      const pages = trace.toolCalls.map(({ name, input }) => ({ name, input }))
      const time = (check, start = performance.now()) => (check(), performance.now() - start)
      writeFileSync(steps + '.json', JSON.stringify([${MATCHERS.map((call) => `time(() => expect(trace)${call})`)}]))
    } })`,
})
await recorded('matchers')
const [short, long] = [100, 1000].map((steps) =>
  JSON.parse(readFileSync(join(ROOT, `matchers/${steps}.json`), 'utf8')),
)
console.log('\n| One call | 100 steps | 1,000 steps |\n|---|---|---|')
for (const [index, call] of MATCHERS.entries())
  console.log(`| \`${call}\` | ${short[index].toFixed(1)} ms | ${long[index].toFixed(1)} ms |`)
model.close()
