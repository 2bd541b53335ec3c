import { cpSync, rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { formatTrace } from '../src/trace/jsonl.ts'
import { startModel } from './helpers/model-server.ts'
import { createProject, keepWorkers, REPO } from './helpers/project.ts'
import { call, ended, reply, runOf, user } from './helpers/runs.ts'

keepWorkers()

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

test('compares with any ref, pairs trials by task, and says that one run could be chance', async () => {
  const trials = (prompt) => Object.assign({}, ...[1, 2, 3, 4].map((trial) => snapshots('a', prompt, trial)))
  const project = committed(trials(HASTY))
  project.write(trials(CAREFUL))
  project.commit()
  expect((await project.cli(['diff'])).stdout).toMatch(
    /^No snapshot differs from HEAD \(1 task\)\n\nPasses could not be compared for 1 task/,
  )
  const { stdout } = await project.cli(['diff', 'HEAD~1'])
  expect(stdout).toMatch(/Verdict: better, \+\d+\.0 points over 1 task /)
  expect(stdout).toContain('Patterns lost: hallucination')

  const single = committed(snapshots('a', CAREFUL))
  single.write(snapshots('a', HASTY))
  expect((await single.cli(['diff'])).stdout).toMatch(/Verdict: could be chance, .*too few runs/)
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

/** A task's snapshots, one for each outcome. The runs are alike but for `answer`. */
function judged(task, outcomes, { answer = 'Paris', variant } = {}) {
  const start = {
    name: 'trace.start',
    data: { version: 2, eval: 'support', task, variant, model: 'scripted' },
  }
  return Object.fromEntries(
    outcomes.map((data, index) => [
      fileOf(`${task.slice(0, 20)}${variant ?? ''}`, index + 1),
      formatTrace(
        runOf(
          [start],
          user('Which city?'),
          reply(answer, SPEND),
          ended('completed'),
          data ? [{ name: 'outcome', data }] : [],
        ).events,
      ),
    ]),
  )
}
const PASS = { passed: true }
const FAIL = { passed: false, failure: 'expected <Lyon> to be\n\n  Paris\n  ^^^^^' }
const many = (count, make) => Object.assign({}, ...Array.from({ length: count }, (_, index) => make(index)))

async function diffOf(before, after) {
  const project = committed(before)
  project.write(after)
  const [text, markdown, json] = await Promise.all(
    [[], ['--markdown'], ['--json']].map(async (flags) => {
      const { code, stdout } = await project.cli(['diff', ...flags], { COLUMNS: '400' })
      expect(code).toBe(0)
      return stdout
    }),
  )
  return { text, markdown, json: JSON.parse(json) }
}

test('what broke or was fixed comes first, with the reason, and a variant is a task of its own', async () => {
  const { text, markdown, json } = await diffOf(
    {
      ...judged('a', [FAIL]),
      ...judged('b', [PASS]),
      ...judged('b', [PASS], { variant: 'terse' }),
      ...judged('c', [PASS]),
    },
    {
      ...judged('a', [PASS]),
      ...judged('b', [FAIL], { variant: 'terse', answer: 'Lyon' }),
      ...judged('c', [FAIL]),
      ...judged('new', [FAIL]),
    },
  )
  expect(text).toContain(
    [
      '2 broke, 1 fixed. Tasks since HEAD: 3 changed, 1 added, 1 unchanged\n',
      'Broke (2)',
      '  support > b [terse]: expected <Lyon> to be Paris',
      '  support > c: expected <Lyon> to be Paris\n',
      'Fixed (1)',
      '  support > a: was: expected <Lyon> to be Paris\n',
    ].join('\n'),
  )
  expect(text).toMatch(/Pass rate .* could be chance\n· Pattern score .* no change\n/)
  expect(text).toContain('2 tasks passed before and fail now.')
  expect(text + markdown).not.toContain('inconclusive')
  expect(text).toMatch(/support > c +passed → failed .*\n +The same recording, checked again/)
  expect(text).toMatch(/support > new +failed .*added.*\n +Fails: expected/)
  expect(markdown).toContain(
    '### Broke (2)\n\n- **support &#62; b \\[terse\\]**: expected &#60;Lyon&#62; to be Paris\n',
  )
  expect(json).toMatchObject({
    broken: 2,
    fixed: 1,
    verdict: { verdict: 'inconclusive', change: 0, tasks: 3 },
  })
  expect(json.tasks[1]).toMatchObject({
    task: 'b',
    variant: 'terse',
    before: { passed: true },
    after: { passed: false },
  })
})

test('scorers that give 0 of 6 and then 6 of 6 are shown and compared', async () => {
  const scored = (right) => many(6, (task) => judged(`t${task}`, [{ ...PASS, scorers: { right } }]))
  const { text, markdown, json } = await diffOf(scored(0), scored(100))
  expect(text).toMatch(
    /Pass rate +100% +100% .*\n✓ Scorer right +0 +100 +\+100\.0 +6 +better\n· Pattern score +100 +100/,
  )
  expect(text).toContain('Scorers: right 0 → 100')
  expect(markdown).toContain('Verdict: better, right 0 → 100, +100.0 points over 6 tasks')
  expect(json.tasks[0]).toMatchObject({
    before: { scorers: { right: 0 } },
    after: { scorers: { right: 100 } },
  })
})

test('a task passes as its passRate says', async () => {
  let wrong = 0
  const model = await startModel(() => (wrong-- > 0 ? 'Lyon' : 'Paris'))
  const project = createProject({
    'a.eval.ts': `import { defineEval } from 'tracegate'
      defineEval('cities', { tasks: ['Which city?'], trials: 4, passRate: 0.75, assert: ({ trace }) => trace.output === 'Paris' })`,
  })
  const recordWith = async (count) => {
    wrong = count
    await project.run([], { ...model.env, TRACEGATE_MODE: 'record' })
    return (await project.cli(['diff'])).stdout
  }
  project.commit()
  await recordWith(1)
  project.commit()
  expect(await recordWith(0)).toMatch(/^Tasks since.*passed 3\/4 → passed 4\/4/s)
  expect(await recordWith(2)).toMatch(/^1 broke.*: 2 of 4 trials passed\. "assert" returned false/s)
})

test('says how many tasks have no outcome to compare, and what to run', async () => {
  const { text, markdown, json } = await diffOf(
    { ...judged('a', [undefined]), ...judged('b', [PASS, PASS]), ...judged('c', [undefined]) },
    { ...judged('a', [FAIL], { answer: 'Lyon' }), ...judged('b', [PASS, undefined], { answer: 'Lyon' }) },
  )
  for (const output of [text, markdown]) {
    expect(output).toMatch(/could not be compared for 1 task \(1 failing now\).*vitest run -u there/)
    expect(output).toMatch(/could not be compared for 2 tasks: .*vitest run -u/)
    expect(output).toContain('on the pattern score alone')
  }
  expect(json).toMatchObject({
    broken: 0,
    tasks: [
      { before: { passed: null, scorers: null }, after: { passed: false } },
      { after: { passed: null } },
    ],
  })
})

test('snapshots that -u only brought up from format 1 are counted, and get no verdict', async () => {
  const project = createProject()
  for (const name of ['agents.eval.js', '__traces__'])
    cpSync(`${REPO}/test/format-1/${name}`, project.path(name), { recursive: true })
  project.commit()
  expect((await project.run(['-u'])).code).toBe(0)
  const { stdout } = await project.cli(['diff'])
  expect(stdout).toContain('Passes could not be compared for 2 tasks (0 failing now)')
  expect(stdout).toContain('The same recording, with a new format or stored outcome: 2 tasks')
  expect(stdout).not.toMatch(/Verdict|Score/)
  project.commit()
  expect((await project.cli(['diff'])).stdout).toBe('No snapshot differs from HEAD (2 tasks)\n')
})

test('the Markdown fits in a GitHub comment, and keeps the names of what broke longest', async () => {
  const long = '<&>'.repeat(300)
  const suite = (count, name, outcome, answer) =>
    many(count, (task) => judged(`t${task} ${name}`, [outcome], { answer }))
  const failed = { passed: false, failure: long }
  const plain = await diffOf(suite(150, '', PASS, long), suite(150, '', failed, `@${long}`))
  expect(plain.markdown.match(/^- \*\*support/gm)).toHaveLength(150)
  const name = `${'x'.repeat(20)}${long}`
  const worst = await diffOf(suite(300, name, PASS, long), suite(300, name, failed, `@${long}`))
  expect(worst.markdown).toMatch(/### Broke \(300\).*- and \d+ more/s)
  for (const { markdown } of [plain, worst]) expect(markdown.length).toBeLessThan(65_536)
})

test('one word that takes 100 passing tasks to 50 is worse, names the 50 first, and fails a gate', async () => {
  const model = await startModel(({ system, input }) => {
    const number = Number(/\d+/.exec(input))
    return String(system.includes('roughly') ? number - (number % 2) : number)
  })
  const rows = Array.from({ length: 100 }, (_, number) => `n${number},Repeat ${number},${number}`)
  const project = createProject({
    'numbers.csv': ['name,input,expected', ...rows].join('\n'),
    'prompt.md': 'Answer exactly.',
    'a.eval.ts': `import { dataset, defineEval, prompt } from 'tracegate'
      defineEval('numbers', {
        prompt: prompt('./prompt.md'),
        tasks: dataset('./numbers.csv'),
        minPassRate: 0.9,
        assert: ({ trace, task, expect }) => expect(trace.output).toBe(String(task.expected)),
      })`,
  })
  expect((await project.run([], model.env)).code).toBe(0)
  project.commit()
  project.edit('prompt.md', 'exactly', 'roughly')
  await project.run(['-u'], model.env)
  project.commit()

  const ci = { CI: 'true' }
  const [run, diff] = await Promise.all([
    project.run([], ci),
    project.cli(['diff', 'HEAD~1', '--markdown'], ci),
  ])
  expect(run.code).toBe(1)
  expect(run.output).toContain('minPassRate 0.9 is not met: 50 of 100 tasks passed')
  expect(model.requests).toHaveLength(200)
  expect(diff.stdout).toMatch(/^## tracegate: 50 broke, 0 fixed.*\n\n- Verdict: worse, pass rate 100% → 50%/)
  const odd = Array.from({ length: 50 }, (_, index) => `n${index * 2 + 1}`)
  expect(diff.stdout.match(/\bn\d+\b/g).slice(0, 50)).toEqual(odd)
  expect(diff.stdout).toContain("n7**: expected '6' to be '7'")
})

test("shows an edit of a tool's description once", async () => {
  const before = snapshots('ab', CAREFUL)
  const project = committed(before)
  const described = (text) =>
    text.replace('{"name":"get_order"}', '{"name":"get_order","description":"Finds an order."}')
  project.write(Object.fromEntries(Object.entries(before).map(([file, text]) => [file, described(text)])))
  for (const flags of [[], ['--markdown']]) {
    const { stdout } = await project.cli(['diff', ...flags])
    expect(stdout.match(/\+ ?Finds an order\./g)).toHaveLength(1)
  }
})
