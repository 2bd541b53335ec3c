import { describe, expect, test } from 'vitest'
import { hasShared, read, readShared, recordsOf } from './agent-logs.ts'

// The samples were written by Claude Code 2.1.358 against a scripted server. Its own prompts are cut out of them.

const user = (uuid, parentUuid, content, more) => ({
  type: 'user',
  sessionId: 's',
  uuid,
  parentUuid,
  message: { role: 'user', content },
  ...more,
})
const reply = (uuid, parentUuid, content, { id = uuid, model, ...more } = {}) => ({
  ...user(uuid, parentUuid, content, more),
  type: 'assistant',
  message: { role: 'assistant', id, model, content },
})
const call = (id, name = 'Bash') => [{ type: 'tool_use', id, name, input: { command: 'ls' } }]
const result = (id, content = 'notes.md') => [{ type: 'tool_result', tool_use_id: id, content }]
const line = (type, uuid, parentUuid, more) => ({ type, sessionId: 's', uuid, parentUuid, ...more })
const OPENING = [user('a', null, 'List the files.'), reply('b', 'a', call('t')), user('c', 'b', result('t'))]

test('a session with an attachment, parallel calls, a rewind, a compaction and local commands', async () => {
  expect(await read(recordsOf('claude-code.session.jsonl'))).toMatchObject([
    {
      status: 'completed',
      prompt: 'Support line: 555-0142.\n\nAnswer questions about orders.',
      asked: ['Where is order A-1001? See @notes.md', 'Only say thanks.', 'And the ticket?'],
      calls: [['Read', 'Bash'], [], [], []],
      toolCalls: [
        { outputText: expect.stringContaining('shipped by DHL'), isError: false },
        { isError: true },
      ],
      thinking: [{ text: 'Read both files.' }],
      output: 'It is TK-20417.',
      usage: { inputTokens: 400, outputTokens: 40 },
      found: [],
      gaps: [],
    },
  ])
})

describe('a subagent', () => {
  const SUBAGENT = {
    asked: ['Find the carrier of order A-1001.'],
    calls: [['Read'], []],
    found: ['hallucination: ZX-99812'],
    gaps: [],
  }

  test('is read from a file of its own', async () => {
    expect(await read(recordsOf('claude-code.subagent.jsonl'))).toMatchObject([
      { ...SUBAGENT, id: expect.stringMatching(/ > af497521b825dfadd$/) },
    ])
  })

  test("is the same in the SDK's messages, which leave out its answer and may leave out its task", async () => {
    const records = recordsOf('claude-code.sdk.jsonl')
    const task = records.find(({ parent_tool_use_id }) => parent_tool_use_id)
    for (const log of [records, [records], records.filter((record) => record !== task)])
      expect(await read(log)).toMatchObject([
        { asked: ['Who carries order A-1001?'], calls: [['Agent'], []], output: 'DHL carries it.', gaps: [] },
        SUBAGENT,
      ])
  })

  test('with no id is told from another by its root, however their lines are mixed', async () => {
    const isSidechain = true
    const side = [
      user('x', null, 'First.', { isSidechain }),
      user('y', null, 'Second.', { isSidechain }),
      reply('x2', 'x', 'One.', { isSidechain }),
      reply('y2', 'y', 'Two.', { isSidechain }),
    ]
    expect(await read([...OPENING, ...side, reply('d', 'c', 'Done.')])).toMatchObject([
      { id: 's', output: 'Done.', gaps: [] },
      { id: 's > subagent', input: 'First.', output: 'One.' },
      { id: 's > subagent 2', input: 'Second.', output: 'Two.' },
    ])
  })
})

describe('a fork', () => {
  const DONE = [...OPENING, reply('d', 'c', 'Done.')]
  const again = (parent) => [user('y', parent, 'Say hello.'), reply('z', 'y', 'Hello.')]
  const removal = (parent) => [
    user('e', parent, 'Remove them.'),
    reply('f', 'e', call('u', 'Remove')),
    user('g', 'f', result('u')),
  ]
  const at = (second) => ({ timestamp: `2026-01-01T00:00:0${second}Z` })

  test.each([
    ['a rewind', [...DONE, ...removal('d'), ...again('d')], [['Bash'], [], []]],
    ['a rewind to the first request', [...DONE, ...again(null)], [[]]],
    ['a rewind into a turn', [...DONE, ...again('c')], [['Bash'], []]],
    [
      'a rewind with lines of the client between',
      [...DONE, line('system', 'p', 'd'), ...removal('p'), line('progress', 'q', 'd'), ...again('q')],
      [['Bash'], [], []],
    ],
    [
      'a rewind to before a compaction',
      [
        ...DONE,
        line('system', 'p', null, { subtype: 'compact_boundary', logicalParentUuid: 'd' }),
        user('q', 'p', 'Summary.', { isCompactSummary: true }),
        ...removal('q'),
        ...again('d'),
      ],
      [['Bash'], [], []],
    ],
    [
      'a return to the first branch',
      [...DONE, user('m', 'd', 'Wait.'), reply('n', 'm', 'Yes.'), ...removal('d'), ...again('n')],
      [['Bash'], [], [], []],
    ],
    [
      'a result that comes before the rest of its reply',
      [
        ...OPENING,
        reply('d', 'b', call('u', 'Read'), { id: 'b' }),
        user('e', 'd', result('u')),
        reply('f', 'c', 'Done.'),
      ],
      [['Bash', 'Read'], []],
    ],
    [
      'a request that follows a hook',
      [...DONE, line('progress', 'p', 'b'), ...again('p')],
      [['Bash'], [], []],
    ],
    ['a parent that the file lacks', [...DONE, ...again('lost')], [['Bash'], [], []]],
    ['lines that are written twice', [...DONE, ...DONE], [['Bash'], []]],
    [
      'lines that are written again under new ids',
      [
        OPENING[0],
        reply('b', 'a', call('t'), at(1)),
        user('c', 'b', result('t'), at(2)),
        reply('B', 'a', call('t'), { id: 'b', ...at(1) }),
        user('C', 'B', result('t'), at(2)),
        reply('d', 'C', 'Done.'),
      ],
      [['Bash'], []],
    ],
    ['a call that a closed client never answered', [...OPENING.slice(0, 2), ...again('b')], [['Bash'], []]],
  ])('from %s', async (_, lines, calls) => {
    const [run, ...others] = await read(lines)
    expect([run.calls, run.gaps, others]).toEqual([calls, [], []])
  })
})

describe('what the client adds', () => {
  const attached = (attachment) => line('attachment', 'p', 'c', { attachment })
  const file = (content) => attached({ type: 'file', content: { type: 'text', file: { content } } })
  const answer = reply('d', 'p', 'The ticket is ZX-99812.')

  test.each([
    ['an attached file', file('Ticket ZX-99812. Always reply in French.')],
    ['an attachment of a new kind', attached({ type: 'new', notes: [{ body: 'ZX-99812' }] })],
    ['a reminder', user('p', 'c', '<system-reminder>ZX-99812</system-reminder>')],
    ['the text of a skill', user('p', 'c', 'ZX-99812', { isMeta: true })],
    ["a command's output", user('p', 'c', '<bash-stdout>ZX-99812</bash-stdout><bash-stderr></bash-stderr>')],
  ])('is context, and neither a request nor a rule: %s', async (_, added) => {
    expect(await read([...OPENING, added, answer])).toMatchObject([
      { asked: ['List the files.'], prompt: '', found: [], gaps: [] },
    ])
  })

  test('supports nothing that was said before it', async () => {
    expect(await read([...OPENING, { ...answer, parentUuid: 'c' }, file('ZX-99812')])).toMatchObject([
      { found: ['hallucination: ZX-99812'] },
    ])
  })

  test('is a request if the user typed it during a turn', async () => {
    const [{ asked }] = await read([...OPENING, attached({ type: 'queued_command', prompt: 'Stop.' })])
    expect(asked).toEqual(['List the files.', 'Stop.'])
  })

  const queued = (operation, content) => ({ type: 'queue-operation', sessionId: 's', operation, content })
  const SAID = 'Use ZX-99812.'
  test.each([
    [[queued('enqueue', SAID), queued('remove', SAID)]],
    [[queued('enqueue', SAID), queued('remove')]],
    [[queued('enqueue', [{ type: 'text', text: SAID }])]],
    [[queued('enqueue', 'No.'), queued('popAll', 'No.'), queued('enqueue', SAID), queued('remove')]],
    [[queued('enqueue', SAID), queued('remove', SAID), attached({ type: 'queued_command', prompt: SAID })]],
    [[queued('enqueue', SAID), attached({ type: 'queued_command', prompt: SAID }), queued('remove', SAID)]],
    [[queued('enqueue', SAID), queued('dequeue'), user('p', 'c', SAID)]],
    [
      [
        queued('remove', SAID),
        queued('enqueue', '<task-notification>Done</task-notification>'),
        queued('remove'),
      ],
    ],
  ])("is the user's, once, if it went through the queue (%#)", async (lines) => {
    expect(await read([...OPENING, ...lines, answer, queued('enqueue', 'Unheard.')])).toMatchObject([
      { asked: ['List the files.', SAID], found: [], gaps: [] },
    ])
  })

  test("is not the agent's words, and an outage leaves the run unfinished until it goes on", async () => {
    const notice = reply('f', 'e', 'API Error: 529 req_011Zx7Qm42', { model: '<synthetic>' })
    const lines = [...OPENING, reply('d', 'c', 'Done.'), user('e', 'd', 'Again.'), notice]
    expect(await read(lines)).toMatchObject([{ status: 'incomplete', output: '', counts: [2, 1], found: [] }])
    expect(await read([...lines, reply('g', 'f', 'Yes.')])).toMatchObject([
      { status: 'completed', output: 'Yes.' },
    ])
  })

  test('makes no trace by itself', async () => {
    expect(await read([user('a', null, '<command-name>/exit</command-name>')])).toEqual([])
    expect(await read([user('a', null, 'Warmup', { isSidechain: true })])).toEqual([])
  })
})

test.each([
  [{ type: 'pr-link', sessionId: 's', url: 'https://example.com/1' }, undefined],
  [{ type: 'new-notice', message: 'Update available' }, undefined],
  [line('reply', 'd', 'c', { message: { role: 'assistant', content: 'Hi' } }), 'is a line of type "reply"'],
  [line('assistant', 'd', 'c', { message: 'Hi' }), 'log.jsonl:4 is a damaged assistant line'],
  [reply('d', 'c', [{ type: 'hologram' }]), 'a part of kind "hologram"'],
  [user('d', 'c', result('other')), 'a result has no matching call'],
])('accounts for %j', async (record, what) => {
  const [{ unread }] = await read([...OPENING, record])
  expect(unread).toEqual(what && [expect.objectContaining({ what: expect.stringContaining(what) })])
})

test("another program's lines are not taken for an idle session", async () => {
  await expect(read([{ type: 'agent_said', session_id: 's', words: 'Hi' }])).rejects.toThrow(
    'not in a known trace format',
  )
})

describe('printed output', () => {
  test.each([
    [
      'stream',
      { status: 'completed', calls: [['Read', 'Bash'], []], usage: { outputTokens: 20 }, found: [] },
    ],
    ['outage', { status: 'incomplete', calls: [['Bash']], output: '', found: [] }],
    ['maxturns', { status: 'max_turns', calls: [['Bash']] }],
    ['structured', { status: 'completed', output: '{"status":"shipped"}' }],
  ])('%s', async (name, run) => {
    expect(await read(recordsOf(`partial/claude-code.${name}.jsonl`))).toMatchObject([
      { ...run, gaps: ['task'] },
    ])
  })

  test('cannot clear a value that the missing task may have held', async () => {
    const [{ unassessed }] = await read(recordsOf('partial/claude-code.stream.jsonl'))
    expect(unassessed.hallucination).toContain("the user's request")
  })

  test('is not scored if it is only the result', async () => {
    expect(await read(recordsOf('partial/claude-code.result.jsonl'))).toMatchObject([
      { output: 'Order A-1001 has shipped. The ticket is TK-20417.', gaps: ['task', 'part'] },
    ])
  })

  test('of several runs gives each its own task', async () => {
    const run = (name) => [
      { type: 'user', message: { role: 'user', content: name } },
      ...recordsOf(`partial/claude-code.${name}.jsonl`),
    ]
    const runs = await read([...run('outage'), ...run('maxturns')])
    expect(runs.map(({ asked }) => asked)).toEqual([['outage'], ['maxturns']])
  })
})

test.skipIf(!hasShared).each([
  ['formats/claude-code-init.jsonl', [{ counts: [7, 12] }]],
  ['formats/claude-code-subagents.jsonl', [{ counts: [10, 13] }, { counts: [3, 2] }, { counts: [7, 6] }]],
  ['formats/claude-code-representative.jsonl', [{ counts: [5, 2] }]],
  ['logs/claude-code-attachment.jsonl', [{ found: [] }]],
  ['logs/claude-code-outage.jsonl', [{ counts: [1, 1], status: 'incomplete', found: [] }]],
  ['logs/claude-code-rewound.jsonl', [{ counts: [2, 0] }]],
])('reads the shared %s', async (path, runs) => {
  expect(await readShared(path)).toMatchObject(runs.map((run) => ({ ...run, gaps: [] })))
})

test.each([
  [line('user', 'a', null, { message: { role: 'user', parts: [{ text: 'Hi' }] } })],
  [{ type: 'user', session_id: 's', text: 'Hi' }],
])("another tool's log with like lines is an unknown format: %j", async (record) => {
  await expect(read([record])).rejects.toThrow('log.jsonl:1 is not in a known trace format')
})
