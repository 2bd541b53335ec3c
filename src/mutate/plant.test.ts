import { expect, test } from 'vitest'
import { call, ended, reply, runOf, user } from '../../test/helpers/runs.ts'
import { read, recordsOf, samplesLike } from '../../test/logs/calls.ts'
import { MUTATORS, mutantsOf } from './plant.ts'

const answersOf = (fault, question, answer, result = 'Found.') =>
  MUTATORS.find((own) => own.fault === fault)
    .places({
      run: runOf(user(question), call('look_up', {}, result), reply(answer), ended('completed')),
      otherAnswers: [],
    })
    .map((plant) => plant().run.output)

test.each([
  [
    'flipped_answer',
    'Did it ship?',
    'Yes, it has shipped. It is late.',
    ['No, it has not shipped. It is late.'],
  ],
  ['flipped_answer', 'Can I return it?', "**No**, you can't.", ['**Yes**, you can.']],
  ['flipped_answer', 'Is it open?', 'It is not open.', ['It is open.']],
  ['flipped_answer', 'Ist es offen?', 'Ja, es ist offen.', ['Nein, es ist offen.']],
  ['flipped_answer', '发货了吗？', '是的，已发货。', ['不是，已发货。']],
  ['flipped_answer', 'Can you list my orders?', 'No orders were found.', []],
  [
    'changed_figure',
    'Cost?',
    '1. It is 12, not 112 or 12.5: pay 12.',
    ['1. It is 32, not 112 or 12.5: pay 32.'],
    { price: 12 },
  ],
  ['changed_figure', 'Left?', 'There are 0 left of A-1001.', ['There are 7 left of A-1001.']],
  ['changed_figure', 'Key?', 'It is [REDACTED 2].', []],
  ['changed_identifier', 'Where is A-1001?', 'A-1001 is under ZX81420977.', ['A-1001 is under ZX81420970.']],
  [
    'changed_name',
    'Who runs Acme?',
    'Ann Lee runs Acme. The end.',
    ['Marlow runs Acme. The end.'],
    { boss: 'Ann Lee' },
  ],
  ['changed_name', 'Who?', 'The file is gone. It was old.', [], 'The file is gone.'],
])('%s of "%s" and "%s"', (fault, question, answer, expected, result) => {
  expect(answersOf(fault, question, answer, result)).toEqual(expected)
})

test('the calls of one step, or two that are alike, are not reordered', () => {
  const faultsIn = (...steps) =>
    Array.from(
      mutantsOf({ run: runOf(user('Go'), ...steps, reply('Done.')), otherAnswers: [] }, '', 2),
      ({ fault }) => fault,
    )
  const [a, b] = [call('a', {}, 1), call('b', {}, 2)]
  expect(faultsIn(a, b)).toContain('reordered_calls')
  expect(faultsIn(a, call('a', {}, 2))).not.toContain('reordered_calls')
  expect(faultsIn(a, b.slice(1))).not.toContain('reordered_calls')
})

const CHANGE_IN_CALLS = { dropped_call: -1, repeated_call: 1, unasked_call: 1 }

test('in the runs of every SDK, each mutant has its one fault, and leaves the original alone', async () => {
  const runs = (await Promise.all(samplesLike(/\.jsonl?$/).map((name) => read(recordsOf(name))))).flat()
  const planted = new Set()
  const callsOf = (run) => run.toolCalls.map(({ name, input, output }) => ({ name, input, output }))
  for (const imported of runs.filter(({ status }) => status === 'completed')) {
    const run = runOf(
      imported.events.filter(({ name }) => name !== 'trace.end'),
      ended('completed'),
    )
    const before = JSON.stringify(run)
    for (const { fault, changes, places } of MUTATORS) {
      for (const plant of places({ run, otherAnswers: ['Something else.'] })) {
        const mutant = plant()
        planted.add(fault)
        expect(mutant.run.output !== run.output, mutant.description).toBe(changes === 'answer')
        expect(JSON.stringify(callsOf(mutant.run)) !== JSON.stringify(callsOf(run)), mutant.description).toBe(
          changes === 'calls',
        )
        expect(mutant.run.toolCalls).toHaveLength(run.toolCalls.length + (CHANGE_IN_CALLS[fault] ?? 0))
        const unanswered = ({ toolCalls }) => toolCalls.filter(({ output }) => output === undefined).length
        expect(unanswered(mutant.run), mutant.description).toBe(unanswered(run))
        for (const code of mutant.assertions) new Function(code)
      }
    }
    expect(JSON.stringify(run)).toBe(before)
  }
  expect(planted.size).toBeGreaterThanOrEqual(8)
})
