import { expect, test } from 'vitest'
import { call, ended, reply, runOf, user } from '../../test/helpers/runs.ts'
import { diagnose } from './diagnostics.ts'

const said = (name, parts, limit) =>
  diagnose(runOf(user('What is the weather?'), ...parts), { [name]: limit })
    .diagnostics.filter((diagnostic) => diagnostic.name === name)
    .map(({ description }) => description)
const using = (...tokens) =>
  tokens.map((inputTokens) => reply('Hm.', { usage: { inputTokens, outputTokens: 1 } }))
const search = call('search', { q: 'rain' }, 'Drizzle until Thursday evening')
const slow = call('search', {}, 'x', { ms: 400, result: { ms: 6000 } })

test.each([
  ['token_growth', using(100, 200, 350), 'Input tokens grew 3.5x: 100, 200, 350.', 4],
  ['repeated_call', [search, search], 'search({"q":"rain"}) was called 2 times.', 2],
  ['slow_step', [slow], 'Step 1 took 6.4 s: 6.0 s in search, 400 ms in the model.', 7000],
  ['stall', [search, search, search], '2 steps in a row only repeated earlier calls and results.', 3],
  [
    'unused_result',
    [search, reply('No idea.')],
    'Nothing from search({"q":"rain"}) is in a later call or reply.',
    100,
  ],
  ['too_many_steps', using(...Array(9).fill(1)), 'The run took 9 steps; the limit is 8.', 9],
])('%s fires past its limit, and not within a wider one or when off', (name, parts, description, wider) => {
  expect(said(name, parts)).toEqual([description])
  expect(said(name, parts, wider)).toEqual([])
  expect(said(name, parts, false)).toEqual([])
})

test('tokens are estimated, and said to be, when the trace has no usage', () => {
  const parts = [call('search', {}, 'x'.repeat(400)), reply('Hm.')]
  expect(said('token_growth', parts)).toEqual([expect.stringContaining('estimated')])
  expect(diagnose(runOf(user('12345678'), ...parts)).inputTokens).toEqual({
    byStep: [2, 104],
    estimated: true,
  })
})

test('a run that was stopped as stalled has a stall', () => {
  expect(said('stall', [search, ended('stalled')])).toEqual(['The run was stopped as stalled.'])
})

test('polling that progresses is no stall', () => {
  expect(
    said(
      'stall',
      [1, 2, 3, 4].map((done) => call('get_job', {}, { done })),
    ),
  ).toEqual([])
})

test('a result counts as used if the answer or a later call takes from it', () => {
  expect(said('unused_result', [search, reply('Some drizzle.')])).toEqual([])
  expect(
    said('unused_result', [search, call('set_alarm', { day: 'Thursday' }, 'ok'), reply('Set.')]),
  ).toEqual([])
})
