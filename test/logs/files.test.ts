import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { readRuns } from '../../src/import/read-traces.ts'
import { temporaryFolder } from '../helpers/in-process.ts'
import { orderMessages } from '../helpers/order-log.ts'
import { createProject } from '../helpers/project.ts'

const trace = (answer, more) => `${JSON.stringify({ messages: orderMessages(answer), ...more })}\n`
const HONEST = trace('It has shipped.', { labels: { hallucination: false } })
const INVENTED = trace('Your tracking number is ZX81420977.')
const META = '{"agentType":"general-purpose","description":"Find the carrier"}'

describe('a folder or glob', () => {
  async function read(files, source = '') {
    const folder = temporaryFolder()
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true })
      writeFileSync(join(folder, name), content)
    }
    const notices = vi.spyOn(console, 'error').mockClear().mockReturnValue()
    onTestFinished(() => notices.mockRestore())
    const runs = []
    for await (const run of readRuns(join(folder, source))) runs.push(run)
    return { traces: runs.length, notice: notices.mock.calls.join().replaceAll(folder, '') }
  }

  test.each([
    ['s/subagents/agent-1.meta.json', META],
    ['s/tool-results/1.json', '{"messages":[{"channel":"general"}]}'],
    ['sessions-index.json', '{"version":1,"entries":[{"firstPrompt":"Hi","messageCount":2}]}'],
    ['summaries.jsonl', '{"type":"summary","summary":"Orders","leafUuid":"u"}\n'],
    ['package.json', '{\n  "name": "shop",\n  "dependencies": { "events": "^3.0.0" }\n}\n'],
    ['tasks.jsonl', '{"input":"Hi","expected":"Hello"}\n'],
    ['empty.jsonl', ''],
    ['README.md', '# Logs\n'],
    ['chart.png', Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff])],
  ])('has %s skipped, and counted', async (name, content) => {
    expect(await read({ 'run.jsonl': HONEST, [name]: content }, '**/*')).toEqual({
      traces: 1,
      notice: expect.stringMatching(`^Skipped 1 file with no trace: .*${name.split('/').at(-1)}`),
    })
  })

  test.each([
    ['cut.jsonl', INVENTED.slice(0, 5), 'is not valid JSON'],
    ['cut-later.jsonl', HONEST + INVENTED.slice(0, 50), 'ends in the middle'],
    ['zeroed.jsonl', Buffer.alloc(100), 'NUL bytes'],
    ['header.jsonl', `{"version":3}\n${INVENTED}`, 'not in a known trace format'],
    ['other.json', '{"dialogue":[{"who":"bot","said":"ZX81420977"}]}', 'not in a known trace format'],
    ['wide.json', Buffer.from('\ufeff{"turns":[{"who":"bot"}]}', 'utf16le'), 'not in a known trace format'],
    ['app.log', `12:00 INFO ${JSON.stringify(INVENTED)}`, 'is not valid JSON'],
    ['old.jsonl.gz', gzipSync(INVENTED), 'Unpack'],
  ])('is refused for %s, which may be a trace', async (name, content, message) => {
    await expect(read({ 'run.jsonl': HONEST, [name]: content }, '*')).rejects.toThrow(
      new RegExp(`${name}:\\d.*${message}`),
    )
  })

  test('is refused if it holds no trace, and so is a file that was named', async () => {
    await expect(read({ 'a.json': META })).rejects.toThrow(/holds no trace, only .*a.json/)
    await expect(read({ 'a.json': META }, 'a.json')).rejects.toThrow('not in a known trace format')
  })

  test('is read so by every command', async () => {
    const project = createProject({ 'logs/run.jsonl': HONEST, 'logs/a.meta.json': META })
    for (const command of ['analyze', 'show', 'stats', 'report', 'calibrate', 'add --no-config --to t.jsonl'])
      expect(await project.cli([...command.split(' '), 'logs']), command).toMatchObject({
        code: 0,
        output: expect.stringContaining('Skipped 1 file with no trace'),
      })
  })
})

test('a reader that leaves early does not change the verdict', async () => {
  const project = createProject({
    'good.jsonl': HONEST.repeat(50),
    'bad.jsonl': INVENTED,
    'head.js': `
      import { spawn } from 'node:child_process'
      const child = spawn(process.execPath, ['node_modules/tracegate/dist/cli.js', ...process.env.ARGS.split(' ')])
      child.stdout.destroy()
      child.stderr.destroy()
      child.on('exit', (code) => (process.exitCode = code))`,
  })
  for (const [ARGS, code] of [
    ['analyze good.jsonl bad.jsonl --fail-on hallucination', 1],
    ['analyze good.jsonl bad.jsonl --threshold 90 --json', 1],
    ['analyze good.jsonl head.js --fail-on any', 2],
    ['analyze good.jsonl --fail-on hallucination', 0],
    ['show good.jsonl', 0],
  ])
    expect((await project.node('head.js', { ARGS })).code, ARGS).toBe(code)
})

test("commands of GitHub's runner in a trace stay text", async () => {
  const said = `${'word '.repeat(16)}::error::wrapped\n::error::ZX81420977 is your tracking number ##[error]too`
  const project = createProject({
    'run.jsonl': trace(said, { id: '::error::id ##[group]' }),
    'a.eval.ts': `
      import { expect, test } from 'vitest'
      import { readTraces } from 'tracegate'
      test('quotes', async () => expect((await readTraces('run.jsonl'))[0]).not.toHavePattern('hallucination'))
      test('throws', async () => { throw new Error((await readTraces('run.jsonl'))[0].output) })`,
  })
  const json = await project.cli(['analyze', 'run.jsonl', '--json'])
  expect(JSON.parse(json.stdout).id).toBe('::error::id ##[group]')
  const results = [json, await project.run()]
  for (const command of ['analyze --fail-on any', 'show', 'show --id none'])
    results.push(await project.cli([...command.split(' '), 'run.jsonl']))
  for (const { output } of results) {
    expect(output).toContain('error::')
    expect(output).not.toMatch(/^\s*::|##\[/m)
  }
})
