import type { Run } from '../../trace/view.ts'
import { once } from '../../util/once.ts'
import { type Conversation, numberInRun } from '../conversations/conversation.ts'
import { conversationsOf } from '../conversations/split.ts'
import { definitionsText, inputText } from '../rules/reading/calls.ts'
import type { Analysis } from '../types.ts'
import type { DiagnosticCheck } from './check.ts'

const BYTES_PER_TOKEN = 4
const MAX_LISTED_STEPS = 12

export function inputTokensOf(run: Run): Analysis['inputTokens'] {
  const all: Analysis['inputTokens'] = { byStep: run.steps.map(() => 0), estimated: false }
  for (const conversation of conversationsOf(run)) {
    const { byStep, estimated } = tokensIn(conversation)
    for (const [index, tokens] of byStep.entries())
      all.byStep[numberInRun(conversation, index + 1) - 1] = tokens
    all.estimated ||= estimated
  }
  return all
}

const tokensIn = once((run: Conversation): Analysis['inputTokens'] => {
  const { steps, prompt } = run
  if (steps.every(({ usage }) => usage?.inputTokens))
    return { byStep: steps.map(({ usage }) => usage?.inputTokens ?? 0), estimated: false }
  // Count bytes and not characters, as a Chinese character takes more tokens than a letter does.
  let bytes = Buffer.byteLength(prompt) + Buffer.byteLength(definitionsText(run))
  const byStep = steps.map(({ userMessages, text, toolCalls }) => {
    for (const message of userMessages) bytes += Buffer.byteLength(message.text)
    const tokens = Math.ceil(bytes / BYTES_PER_TOKEN)
    bytes += Buffer.byteLength(text)
    for (const call of toolCalls)
      bytes += call.name.length + Buffer.byteLength(inputText(call)) + Buffer.byteLength(call.outputText)
    return tokens
  })
  return { byStep, estimated: true }
})

export const tokenGrowth: DiagnosticCheck = {
  defaultLimit: 3,
  remedy: 'Have tools return less, or summarize old results before they are sent again.',
  measure(run, limit) {
    const { byStep, estimated } = tokensIn(run)
    const first = byStep.find((tokens) => tokens > 0) ?? 0
    const index = byStep.findIndex((tokens) => tokens > first * limit)
    if (index < 0) return []
    const peak = byStep.reduce((most, tokens) => Math.max(most, tokens))
    const course = byStep.length > MAX_LISTED_STEPS ? `from ${first} to ${peak}` : byStep.join(', ')
    const basis = estimated ? ' (estimated, as the trace has no usage)' : ''
    return [
      { description: `Input tokens grew ${(peak / first).toFixed(1)}x: ${course}${basis}.`, step: index + 1 },
    ]
  },
}
