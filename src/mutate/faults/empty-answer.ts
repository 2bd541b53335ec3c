import { answerOf, expectExpected, withAnswer } from '../answer.ts'
import { expectAnswer } from '../code.ts'
import { leavesOf } from '../leaves.ts'
import type { Mutator } from '../types.ts'

export const emptyAnswer: Mutator = {
  fault: 'empty_answer',
  changes: 'answer',
  places({ run, expected }) {
    const answer = answerOf(run)
    if (!run.output.trim() || !leavesOf(answer).length) return []
    const empty = typeof answer === 'object' ? (Array.isArray(answer) ? [] : {}) : ''
    return [
      () => ({
        run: withAnswer(run, empty),
        description: 'the answer is empty',
        assertions: [
          ...expectExpected(expected),
          empty === ''
            ? expectAnswer('not.toBe', '')
            : `expect(trace.value).not.toEqual(${JSON.stringify(empty)})`,
        ],
      }),
    ]
  },
}
