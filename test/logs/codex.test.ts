import { describe, expect, test } from 'vitest'
import { hasShared, read, readShared, recordsOf } from './agent-logs.ts'

// The samples were written by those versions of Codex against a scripted server. Its own prompts are cut out of them.

const TASK = 'Where is order A-1001?'
const ANSWER = 'Order A-1001 has shipped with tracking number ZX-99812.'
const INVENTED = ['hallucination: ZX-99812']
const line = (type, payload) => ({ type, payload })

describe('a rollout', () => {
  const ROLLOUT = recordsOf('codex-0.44.rollout.jsonl')

  test.each([
    ['0.23', 0],
    ['0.44', 300],
  ])('of version %s', async (version, inputTokens) => {
    expect(await read(recordsOf(`codex-${version}.rollout.jsonl`))).toMatchObject([
      {
        status: 'completed',
        prompt: expect.stringContaining('Support line: 555-0142.'),
        asked: [TASK],
        calls: [['shell', 'shell'], ['shell'], []],
        thinking: [{ text: 'Read both files.' }],
        output: ANSWER,
        usage: { inputTokens },
        found: INVENTED,
        gaps: [],
      },
    ])
  })

  test('of version 0.177, which is resumed and compacted', async () => {
    expect(await read(recordsOf('codex-0.177.rollout.jsonl'))).toMatchObject([
      {
        model: 'gpt-5.4',
        asked: [TASK, 'Who carries it?'],
        calls: [['exec_command', 'exec_command'], ['apply_patch'], [], ['web_search']],
        steps: [{ text: 'I will look.' }, {}, { text: ANSWER }, { text: 'DHL carries it.' }],
        usage: { inputTokens: 400, cacheReadTokens: 160, outputTokens: 40, thinkingTokens: 16 },
        found: INVENTED,
        gaps: [],
      },
    ])
  })

  test("of a subagent has its parent's history as context", async () => {
    const [run] = await read(recordsOf('codex-0.177.subagent.jsonl'))
    expect(run).toMatchObject({ asked: ['Find the carrier of order A-1001.'], counts: [2, 1], gaps: [] })
    expect(run.steps[0].context.map(({ text }) => text)).toContain('Who carries order A-1001?')
  })

  test('that ends in an outage is unfinished', async () => {
    expect(await read(recordsOf('codex-0.177.outage.jsonl'))).toMatchObject([
      { status: 'incomplete', counts: [1, 1], found: [], gaps: [] },
    ])
  })

  test('keeps an answer that a summary merely quotes', async () => {
    const summary = line('compacted', { message: `The agent said "${ANSWER}" and stopped.` })
    expect(await read([...ROLLOUT, summary])).toMatchObject([{ output: ANSWER, found: INVENTED }])
  })

  test('may start with no more than an id and a time', async () => {
    const [{ id, timestamp }, ...lines] = recordsOf('codex-0.23.rollout.jsonl')
    expect(await read([{ id, timestamp }, ...lines])).toMatchObject([{ id, counts: [3, 3] }])
  })

  test('loses the turns that were rolled back', async () => {
    const turn = (text) =>
      ['user', 'assistant'].map((role) =>
        line('response_item', { type: 'message', role, content: [{ type: 'text', text }] }),
      )
    const rollback = line('event_msg', { type: 'thread_rolled_back', num_turns: 2 })
    expect(await read([...ROLLOUT, ...turn('A'), ...turn('B'), rollback, ...turn('C')])).toMatchObject([
      { asked: [TASK, 'C'], counts: [4, 3], gaps: [] },
    ])
  })

  test.each([
    [line('security_risk_score', { score: 1 }), []],
    [line('event_msg', { type: 'new_event', message: 'Hi' }), []],
    [line('response_item', { type: 'ghost_snapshot', ghost_commit: { id: '1' } }), []],
    [line('new_item', { type: 'function_call', name: 'shell' }), ['part']],
    [line('response_item', { type: 'hologram' }), ['part']],
    [line('response_item', { type: 'agent_message', content: [{ type: 'encrypted_content' }] }), ['task']],
  ])('accounts for %j', async (record, gaps) => {
    expect(await read([...ROLLOUT, record])).toMatchObject([{ gaps }])
  })
})

test('logs of each kind may follow each other in one file', async () => {
  const names = [
    'codex-0.23.rollout',
    'codex-0.44.rollout',
    'claude-code.subagent',
    'partial/codex-0.44.exec',
    'codex-0.177.outage',
    'codex-0.23.rollout',
    'partial/claude-code.outage',
  ]
  const runs = await read(names.flatMap((name) => recordsOf(`${name}.jsonl`)))
  expect(runs.map(({ steps }) => steps.length)).toEqual([3, 3, 2, 4, 1, 3, 1])
})

test.each(['codex-0.23.rollout.jsonl', 'codex-0.177.rollout.jsonl', 'claude-code.session.jsonl'])(
  '%s may be one array',
  async (name) => {
    const [{ calls, output }] = await read(recordsOf(name))
    expect(await read([recordsOf(name)])).toMatchObject([{ calls, output, gaps: [] }])
  },
)

describe('the events of codex exec', () => {
  const EVENTS = recordsOf('partial/codex-0.44.exec.jsonl')
  const withItem = (item) => EVENTS.toSpliced(-2, 0, { type: 'item.completed', item: { id: 'x', ...item } })

  test.each([
    ['0.44', [['exec_command'], ['exec_command'], ['apply_patch'], []]],
    ['0.177', [['exec_command'], ['exec_command'], []]],
  ])('of version %s lack the task, so an unsupported value is left open', async (version, calls) => {
    const [run] = await read(recordsOf(`partial/codex-${version}.exec.jsonl`))
    expect(run).toMatchObject({
      status: 'completed',
      calls,
      output: ANSWER,
      usage: { inputTokens: 300 },
      gaps: ['task'],
    })
    expect(run.toolCalls[1].output).toBe('Exit code: 1\ncat: missing.txt: No such file or directory\n')
    expect(run.unassessed).toHaveProperty('hallucination')
  })

  test('are unfinished if the turn fails or breaks off', async () => {
    for (const events of [recordsOf('partial/codex-0.177.outage.jsonl'), EVENTS.slice(0, 4)])
      expect(await read(events)).toMatchObject([{ status: 'incomplete', output: '' }])
  })

  test("hold an MCP tool's result, which supports the answer", async () => {
    const result = { content: [{ type: 'text', text: 'ZX-99812' }], structured_content: null }
    const item = {
      type: 'mcp_tool_call',
      server: 'shop',
      tool: 'track',
      arguments: {},
      result,
      status: 'completed',
    }
    const [{ toolCalls, unassessed }] = await read(withItem(item))
    expect(toolCalls.at(-1)).toMatchObject({ name: 'mcp__shop__track', output: 'ZX-99812' })
    expect(unassessed).not.toHaveProperty('hallucination')
  })

  test('say so if an item is unknown', async () => {
    expect(await read(withItem({ type: 'hologram' }))).toMatchObject([{ gaps: ['task', 'part'] }])
  })

  test("give the same as the SDK's turn", async () => {
    const items = EVENTS.flatMap(({ type, item }) => (type === 'item.completed' ? item : []))
    const [{ steps }] = await read(EVENTS)
    expect(await read([{ items, finalResponse: ANSWER, usage: EVENTS.at(-1).usage }])).toMatchObject([
      { steps },
    ])
  })
})

test.skipIf(!hasShared)('reads the shared rollout', async () => {
  expect(await readShared('formats/codex-editing.jsonl')).toMatchObject([
    {
      asked: ['Create a sample app that does cowsay'],
      counts: [5, 8],
      usage: { inputTokens: 71213 },
      found: [],
      gaps: [],
    },
  ])
})
