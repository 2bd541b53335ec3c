import { textOf } from '../../trace/json.ts'
import { oneLine } from '../../trace/text.ts'
import type { ToolCall } from '../../trace/view.ts'
import { callText } from '../passages.ts'
import { effectOf, isEmpty, leavesOf, outputOf, succeeded } from '../reading/calls.ts'
import { withoutEscapes, wordsOf } from '../reading/words.ts'
import type { Check, Excess } from './check.ts'

/** A longer result is all but sure to share a word with what follows it. */
const MAX_RESULT_LENGTH = 20_000
const FILLER =
  /^(?:the|and|for|are|was|with|this|that|from|has|have|you|your|not|true|false|null|[a-z]{1,2})$/

export const unusedResult: Check = {
  defaultLimit: 20,
  remedy: 'Tell the agent to call a tool only when the answer needs it.',
  obstacle: ({ steps }) => (steps.some(({ text }) => text) ? undefined : 'the trace has no answer'),
  measure({ steps, output }, limit) {
    const unused: Excess[] = []
    // Read backwards, so that this always holds what was said and sent after the step at hand.
    const later = new Set(wordsOf(output))
    const isUsed = ({ input }: ToolCall, text: string): boolean => {
      const asked = new Set(wordsOf(textOf(input)))
      return wordsOf(withoutEscapes(text)).some(
        (word) => later.has(word) && !asked.has(word) && !FILLER.test(word),
      )
    }
    for (const { text, toolCalls, step } of steps.toReversed()) {
      for (const call of step < steps.length ? toolCalls.toReversed() : []) {
        const { length } = call.outputText
        if (
          length < limit ||
          length > MAX_RESULT_LENGTH ||
          !succeeded(call) ||
          effectOf(call) === 'write' ||
          isEmpty(call)
        )
          continue
        const values = leavesOf(outputOf(call)).map(({ key, value }) =>
          typeof value === 'boolean' ? key : String(value),
        )
        if (values.some((value) => isUsed(call, value))) continue
        unused.push({
          description: `Nothing from ${oneLine(callText(call), 80)} is in a later call or reply.`,
          step,
        })
      }
      for (const word of wordsOf([text, ...toolCalls.map(({ input }) => textOf(input))].join(' ')))
        later.add(word)
    }
    return unused.reverse()
  },
}
