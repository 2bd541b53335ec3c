import { expect, test } from 'vitest'
import { CONFIRM_ADVICE } from '../flaky.ts'
import { failuresOfTest, failuresOfTrial } from './failures.ts'

test('the failure of a task that used to pass is shown once, with its line', () => {
  const trial = { failure: 'Expected a call' }
  const at = { file: 'a.eval.ts', line: 3 }
  const task = { trials: [trial], failures: [{ message: `Expected a call\n\n${CONFIRM_ADVICE}`, at }] }
  expect([...failuresOfTrial(task, trial), ...failuresOfTest(task)]).toEqual([
    { message: 'Expected a call', at },
  ])
})
