import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { formatTrace } from '../src/trace/jsonl.ts'
import { createProject } from './helpers/project.ts'
import { call, ended, reply, runOf, user } from './helpers/runs.ts'

const CAREFUL = 'You help with orders.\nAlways look the order up first.'
const HASTY = 'You help with orders.\nBe <brief> ```'
const SPEND = { usage: { inputTokens: 100, outputTokens: 20 }, usd: 0.001 }

const fileOf = (task, trial = 1) =>
  `app/evals/__traces__/support.eval/${task}-0123abcd${trial > 1 ? `.trial-${trial}` : ''}.jsonl`

function snapshot(task, prompt, thinking) {
  const steps =
    prompt === HASTY
      ? [reply('Your tracking number is ZX81420977. <b>|', SPEND)]
      : [
          call('get_order', { id: 'A-1001' }, 'shipped', { ...SPEND, thinking }),
          reply('It has shipped.', SPEND),
        ]
  const head = [
    { name: 'trace.start', data: { version: 1, eval: 'support', task, model: 'scripted' } },
    { name: 'prompt', data: { text: `${prompt}\nThe task is ${task}.`, file: 'prompts/support.md' } },
    { name: 'tools', data: { tools: [{ name: 'get_order' }] } },
  ]
  return formatTrace(runOf(head, user('Where is order A-1001?'), ...steps, ended('completed')).events)
}

const snapshots = (tasks, prompt, trial) =>
  Object.fromEntries([...tasks].map((task) => [fileOf(task, trial), snapshot(task, prompt)]))

function committed(files) {
  const project = createProject(files)
  project.commit()
  return project
}

test('shows what an edit of the prompt did, as text, JSON and Markdown', async () => {
  const project = committed(snapshots('abcdefgh', CAREFUL))
  project.write({ ...snapshots('abcdef', HASTY), ...snapshots('注', CAREFUL) })
  rmSync(project.path(fileOf('h')))

  const { code, stdout } = await project.cli(['diff'])
  expect(code).toBe(0)
  expect(stdout).toContain('Tasks since HEAD: 6 changed, 1 added, 1 removed, 1 unchanged')
  expect(stdout.match(/ {2}- Always look the order up first\.\n {2}\+ Be <brief>/g)).toHaveLength(1)
  expect(stdout).toMatch(/× support > a +100 → \d+ +-\d+\.0 +240 → 120\n +Gained: hallucination/)
  expect(stdout).toContain(
    'First differs at step 1\n    Before: calls get_order({"id":"A-1001"})\n    After: replies Your',
  )
  expect(stdout).toMatch(/Verdict: worse, -\d+\.0 points over 6 tasks/)
  expect(stdout).toContain('1,440 → 720 tokens, cost $0.0120 → $0.0060')

  const json = JSON.parse((await project.cli(['diff', '--json'])).stdout)
  expect(json).toMatchObject({ ref: 'HEAD', verdict: { verdict: 'worse', tasks: 6 }, unchanged: 1 })
  expect(json.tasks.map(({ task, change }) => `${task} ${change}`).slice(-2)).toEqual([
    'h removed',
    '注 added',
  ])

  const markdown = (await project.cli(['diff', '--markdown'])).stdout
  expect(markdown).toContain(
    '````diff\n You help with orders.\n-Always look the order up first.\n+Be <brief> ```\n',
  )
  expect(markdown).toContain('ZX81420977. &#60;b&#62;\\|')
})

test('compares with any ref, pairs trials by task, and is inconclusive on one run', async () => {
  const trials = (prompt) => Object.assign({}, ...[1, 2, 3, 4].map((trial) => snapshots('a', prompt, trial)))
  const project = committed(trials(HASTY))
  project.write(trials(CAREFUL))
  project.commit()
  expect((await project.cli(['diff'])).stdout).toBe('No snapshot differs from HEAD (1 task)\n')
  const { stdout } = await project.cli(['diff', 'HEAD~1'])
  expect(stdout).toMatch(/Verdict: better, \+\d+\.0 points over 1 task /)
  expect(stdout).toContain('Patterns lost: hallucination')

  const single = committed(snapshots('a', CAREFUL))
  single.write(snapshots('a', HASTY))
  expect((await single.cli(['diff'])).stdout).toMatch(/Verdict: inconclusive, .*too few runs/)
})

test('line endings are no change, and other thinking is no change of behaviour', async () => {
  const project = committed(snapshots('ab', CAREFUL))
  project.write({
    [fileOf('a')]: snapshot('a', CAREFUL).replaceAll('\n', '\r\n'),
    [fileOf('b')]: snapshot('b', CAREFUL, 'Let me look.'),
  })
  const { stdout } = await project.cli(['diff'])
  expect(stdout).toContain('1 changed, 1 unchanged')
  expect(stdout).toContain('The same calls, results and replies')
})

test('names the cause when it cannot compare', async () => {
  const refusal = async (project, ...args) => {
    const { code, output } = await project.cli(['diff', ...args])
    expect(code).toBe(2)
    return output
  }
  expect(await refusal(createProject())).toContain('must run in a git repository')
  expect(await refusal(committed({}))).toContain('There is no snapshot under this folder')
  const project = committed(snapshots('a', CAREFUL))
  expect(await refusal(project, 'mian')).toContain('Git knows no commit "mian"')
  expect(await refusal(project, '--json', '--markdown')).toContain('not both')
  project.write({ [fileOf('a')]: '<<<<<<< ours\n' })
  expect(await refusal(project)).toContain(`${fileOf('a')}:1 is corrupt: it holds a merge conflict`)
})
