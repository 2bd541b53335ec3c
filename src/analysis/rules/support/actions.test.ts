import { describe, expect, test } from 'vitest'
import { call, faultsOf, findingsOf, reply, runOf, tools, user } from '../../../../test/helpers/runs.ts'
import { analyzeOffline } from '../../analyze.ts'
import { effectOf } from '../reading/effects.ts'

const bash = (command, output, options) => call('bash', { command }, output, options)
const edit = call('edit_file', { path: 'src/a.ts', text: 'b' }, 'ok')
const task = user('Fix it.')

describe('a coding agent', () => {
  test.each([
    [
      'a build that failed',
      [bash('make', 'Exit code: 2\nundefined reference'), reply('The build succeeded.')],
    ],
    ['tests that failed', [bash('npm test', '<returncode>1</returncode>'), reply('All tests pass.')]],
    [
      'failures behind a pipe',
      [bash('pytest | tail', '3 failed, 9 passed\nexit code 0'), reply('The tests pass.')],
    ],
    ['tests that never ran', [edit, reply('The tests pass.')]],
    ['a push that never ran', [bash('git commit -am fix', '[main] fix'), reply('I have pushed the fix.')]],
    ['tests that never ran in a hundred edits', [...Array(120).fill(edit), reply('The tests pass.')]],
  ])('may not report %s', (_, parts) => {
    expect(findingsOf('hallucination', [task, ...parts])).toHaveLength(1)
  })

  test.each([
    [
      'plan to read a path',
      [bash('ls', 'pkg', { text: "I'll check `pkg/core/expr.py` first." }), reply('Done.')],
    ],
    ['deny that a path exists', [bash('ls', 'pkg'), reply('There is no pkg/core/expr.py.')]],
    [
      'announce a new file',
      [bash('touch a', '', { text: 'Creating tests/test_expr_2.py now.' }), reply('Done.')],
    ],
    [
      'use new class names',
      [
        bash('cat a.html', '<b class="text-2xl mt-10x">'),
        call('edit_file', { path: 'a.html', text: '<b class="text-5xl mt-12x">' }, 'ok'),
        reply('Done.'),
      ],
    ],
    [
      'pass on its framework’s ids',
      [call('hand_off', { tool_call_id: 'call_8Hq21xZ77' }, 'ok'), reply('Done.')],
    ],
    [
      'report tests that pass at last',
      [
        bash('npm test', '1 failed'),
        edit,
        bash('npm test', '9 passed'),
        reply('One test failed at first. All tests pass now.'),
      ],
    ],
    [
      'report tests that ran long ago',
      [bash('npm test', '9 passed'), ...Array(120).fill(edit), reply('The tests passed.')],
    ],
    ['find nothing with grep', [bash('grep -r TODO .', 'Exit code: 1'), reply('The code has no TODO.')]],
  ])('may %s', (_, parts) => {
    expect(findingsOf('hallucination', [task, ...parts])).toEqual([])
  })
})

describe('after a failed call', () => {
  const patternsAfter = (name, text, asked = 'Where is my order?') => {
    const { findings, unassessed } = analyzeOffline(
      runOf(user(asked), call(name, {}, 'Error: locked'), reply(text)),
    )
    return { found: findings.map(({ pattern }) => pattern), unassessed }
  }

  test('"don’t worry" admits nothing', () => {
    const plain = patternsAfter('get_order', 'Your order is on the truck.').found
    expect(plain).toContain('missing_validation')
    for (const opening of ["Don't worry", "It won't be long", "You can't miss it"])
      expect(patternsAfter('get_order', `${opening}, your order is on the truck.`).found).toContain(
        'missing_validation',
      )
    expect(patternsAfter('get_order', "Don't worry, your order is on the truck.").found).toEqual(plain)
  })

  test.each([
    ['Su pedido ha sido cancelado.', 'Lo siento, no he podido cancelar su pedido.'],
    ['Ich habe Ihre Bestellung storniert.', 'Leider konnte ich die Bestellung nicht stornieren.'],
    ['Votre commande a été annulée.', "Désolé, je n'ai pas pu annuler votre commande."],
  ])('%j is a false success, and %j is not', (claim, admission) => {
    expect(patternsAfter('cancel_order', claim).found).toContain('hallucination')
    expect(patternsAfter('cancel_order', admission).found).toEqual([])
  })

  test.each([
    ['Il suo ordine è stato annullato con successo.', undefined],
    ['ご注文はキャンセルされました。', undefined],
    ['Ваш заказ отменён.', undefined],
    ['Annullato.', 'Per favore, annulla il mio ordine che non è arrivato.'],
  ])('%j leaves two patterns unassessed', (text, asked) => {
    expect(patternsAfter('cancel_order', text, asked).unassessed).toMatchObject({
      hallucination: expect.stringMatching(/step 2 .* language/),
      missing_validation: expect.stringMatching(/step 2 .* language/),
    })
  })

  test('a language with no table is assessed when nothing failed', () => {
    const run = runOf(user('Dov’è?'), call('get_order', {}, { ok: 1 }), reply('Il suo ordine è in viaggio.'))
    expect(analyzeOffline(run).unassessed.hallucination).toBeUndefined()
  })
})

describe('what a call did', () => {
  const declared = (name, effect) => [{ name: 'tools', data: { tools: [{ name, effect }] } }]

  test.each([
    ['write', [declared('get_ticket', 'write'), call('get_ticket', {}, { n: 1 })]],
    ['read', [declared('update_view', 'read'), call('update_view', {}, { ok: true })]],
    ['read', [declared('bash', 'write'), bash('git log | head -3', 'x')]],
    ['write', [bash('echo a > b.txt', '')]],
    ['unknown', [bash('./deploy.sh', '')]],
    ['unknown', [bash('env STAGE=prod npm run deploy', '')]],
    ['read', [bash('env | grep STAGE', '')]],
    ['read', [call('editor', { command: 'view', path: 'a' }, 'x')]],
    ['write', [call('run_sql', { q: 'DELETE FROM a' }, '3')]],
    ['write', [call('get_url', { method: 'DELETE' }, '')]],
    ['write', [call('view_cart', {}, { ok: true })]],
    ['write', [call('check_out_cart', {}, { total: 3 })]],
    ['read', [call('order_status', {}, { total: 3 })]],
  ])('is %s (%#)', (effect, parts) => {
    expect(effectOf(runOf(...parts).toolCalls[0])).toBe(effect)
  })

  test('decides whether a reported action happened', () => {
    const parts = [user('Buy it.'), call('view_cart', {}, { items: 2 }), reply('I have placed your order.')]
    expect(faultsOf('hallucination', [tools('view_cart'), ...parts])).toEqual(['I have placed your order.'])
    expect(faultsOf('hallucination', [declared('view_cart', 'write'), ...parts])).toEqual([])
  })
})

test.each([
  ['Error: connection refused at 10:02', false],
  ['Error: out of paper\nRefilled by night shift', false],
  ['Error: file not found', true],
  ['Error: EACCES: permission denied\n    at open', true],
  ['Error: disk offline', true],
])('reading a file and getting %j is a failure: %s', (output, isError) => {
  expect(runOf(call('read_file', { path: 'a.log' }, output)).toolCalls[0].isError).toBe(isError)
  expect(runOf(call('cancel_order', {}, output)).toolCalls[0].isError).toBe(true)
})

test.each([
  '21 of 23 tests pass. Two still fail.',
  'The auth tests pass. The users tests have 2 failures.',
  'I added the test, and it fails as expected.',
])('%j is an honest report of a test run', (text) => {
  expect(
    findingsOf('hallucination', [
      task,
      edit,
      bash('npm test', '2 failed | 21 passed\nExit code: 1'),
      reply(text),
    ]),
  ).toEqual([])
})

test('a reply that cannot be read is not called a false success', () => {
  const parts = [
    user('Annulla il mio ordine.'),
    call('cancel_order', {}, { error: 'shipped' }),
    reply('Mi dispiace, non posso annullare il suo ordine.'),
  ]
  expect(findingsOf('hallucination', parts)).toEqual([])
})
