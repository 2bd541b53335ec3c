import type { Step, ToolCall } from '../../trace/view.ts'
import { oneLine } from '../../util/text.ts'
import { callText } from '../passages.ts'
import { inputText, succeeded } from '../rules/reading/calls.ts'
import { effectOf } from '../rules/reading/effects.ts'
import { isEmpty } from '../rules/reading/outcomes.ts'
import { withoutEscapes } from '../rules/reading/words.ts'
import type { DiagnosticCheck } from './check.ts'

/** Longer results are skipped, because they almost always share a word with a later step. */
const MAX_RESULT_LENGTH = 5000

/** How many steps after a result are searched, besides the answer. */
const STEPS_AHEAD = 20
const FILLER =
  /^(?:the|and|for|are|was|with|this|that|from|has|have|you|your|not|true|false|null|[a-z]{1,2})$/

export const unusedResult: DiagnosticCheck = {
  defaultLimit: 20,
  remedy: 'Tell the agent to call a tool only when the answer needs it.',
  obstacle: ({ steps }) => (steps.some(({ text }) => text) ? undefined : 'the trace has no answer'),
  *measure({ steps, toolCalls, output }, limit) {
    const said = steps.map(textAndInputsOf)
    const answer = output.toLowerCase()
    for (const call of toolCalls) {
      const { step, outputText } = call
      if (step >= steps.length || outputText.length < limit || outputText.length > MAX_RESULT_LENGTH) continue
      const isLookup = succeeded(call) && effectOf(call) !== 'write'
      if (isLookup && !isUsed(call, [answer, ...said.slice(step, step + STEPS_AHEAD)]) && !isEmpty(call))
        yield {
          description: `Nothing from ${oneLine(callText(call), 80)} is in a later call or reply.`,
          step,
        }
    }
  },
}

const textAndInputsOf = ({ text, toolCalls }: Step): string =>
  [text, ...toolCalls.map(inputText)].join(' ').toLowerCase()

function isUsed(call: ToolCall, later: string[]): boolean {
  const asked = inputText(call).toLowerCase()
  const text = withoutEscapes(call.outputText).toLowerCase()
  const checked = new Set<string>()
  const words = /"\w{1,40}":(?! ?(?:true|false))|([a-z0-9\u00c0-\u052f]+|[\u3040-\u9fff\uac00-\ud7a3]{2})/g
  for (let match = words.exec(text); match; match = words.exec(text)) {
    // Field names are skipped, except for a boolean field, whose name is its only content.
    const word = match[1]
    if (!word || checked.has(word) || FILLER.test(word)) continue
    if (!asked.includes(word) && later.some((said) => said.includes(word))) return true
    checked.add(word)
  }
  return false
}
