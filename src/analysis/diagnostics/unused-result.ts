import { textOf } from '../../trace/json.ts'
import { oneLine } from '../../trace/text.ts'
import type { ToolCall } from '../../trace/view.ts'
import { callText } from '../passages.ts'
import { effectOf, isEmpty, succeeded } from '../reading/calls.ts'
import { withoutEscapes, wordsOf } from '../reading/words.ts'
import type { Check, Excess } from './check.ts'

/** A longer result is all but sure to share a word with what follows it. */
const MAX_RESULT_LENGTH = 20_000
const MAX_INPUT_LENGTH = 2000
const HEAD_LENGTH = 200
/** A field's name says little, unless its value is a mere true or false. */
const KEY = /"\w{1,40}":(?! ?(?:true|false))/g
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
    const isUsed = ({ input, outputText }: ToolCall): boolean => {
      const asked = textOf(input).toLowerCase()
      const sharesWord = (text: string): boolean =>
        wordsOf(withoutEscapes(text).replace(KEY, ' ')).some(
          (word) => later.has(word) && !FILLER.test(word) && !asked.includes(word),
        )
      return sharesWord(outputText.slice(0, HEAD_LENGTH)) || sharesWord(outputText)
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
        if (isUsed(call)) continue
        unused.push({
          description: `Nothing from ${oneLine(callText(call), 80)} is in a later call or reply.`,
          step,
        })
      }
      for (const word of wordsOf(
        [text, ...toolCalls.map(({ input }) => textOf(input).slice(0, MAX_INPUT_LENGTH))].join(' '),
      ))
        later.add(word)
    }
    return unused.reverse()
  },
}
