import { schemaProblems } from '../../trace/schema.ts'
import { oneLine } from '../../trace/text.ts'
import type { Run, ToolCall } from '../../trace/view.ts'
import { callKey, effectOf, isTransient, mayHaveChanged, succeeded } from '../reading/calls.ts'
import { addTo } from '../reading/once.ts'
import { toolsByName } from '../reading/schemas.ts'
import { type Detector, quotingCall, quotingResult, type Signal } from './detector.ts'

const BAD_INPUT =
  /\b(?:invalid|missing|unexpected|unknown|required) (?:\w+ ){0,2}(?:argument|param|input|field|propert)|validation (?:error|failed)|参数(?:错误|无效|缺失)/i

export const toolMisuse: Detector = (run) => {
  const invalid = new Map<string, ToolCall[]>()
  const rejected: ToolCall[] = []
  for (const call of run.toolCalls) {
    const problem = problemWith(run, call)
    if (problem) addTo(invalid, `The input of ${call.name} is not valid: ${problem}`, call)
    else if (call.isError && !isTransient(call) && call.failure !== 'unknown_tool') rejected.push(call)
  }
  return [
    ...[...invalid].map(
      ([description, calls]): Signal => ({
        confidence: 0.95,
        description,
        suggestion: `Describe the parameters of ${calls[0]?.name} more clearly, with an example of valid input.`,
        evidence: calls.map((call) => quotingCall(call, description.slice(description.indexOf(': ') + 2))),
      }),
    ),
    ...resent(run),
    ...rejected.flatMap(rejection),
  ]
}

function problemWith(run: Run, call: ToolCall): string | undefined {
  const schema = toolsByName(run).get(call.name)?.schema
  if (call.failure === 'invalid_input') return oneLine(call.outputText, 200)
  // Input that the token limit cut off is not the model's mistake.
  if (!schema || call.server || run.steps[call.step - 1]?.stop === 'max_tokens') return undefined
  try {
    return oneLine(schemaProblems(schema, call.input).slice(0, 3).join(' '), 200) || undefined
  } catch {
    // A broken schema in an imported trace says nothing about the agent.
    return undefined
  }
}

/** Input that was rejected and sent again as it was, though nothing had changed. */
function resent({ steps }: Run): Signal[] {
  const groups: ToolCall[][] = []
  const open = new Map<string, ToolCall[]>()
  for (const call of steps.flatMap(({ toolCalls }) => toolCalls)) {
    if (mayHaveChanged(call)) open.clear()
    if (succeeded(call)) open.delete(callKey(call))
    if (!call.isError || isTransient(call) || call.failure === 'unknown_tool') continue
    const group = addTo(open, callKey(call), call)
    if (group.length === 2) groups.push(group)
  }
  return groups.map((calls) => {
    const [first, ...again] = calls as [ToolCall, ...ToolCall[]]
    // The user may have put the cause right, or asked for another try.
    const wasPrompted =
      again.length === 1 && steps.slice(first.step, again[0]?.step).some((step) => step.userMessages.length)
    return {
      confidence: wasPrompted ? 0.5 : 0.85,
      description: `The agent sent ${first.name} input that it had already rejected.`,
      suggestion: 'Tell the agent to read an error, and to change its input before it tries again.',
      evidence: [
        quotingResult(first, 'rejected'),
        ...again.map((call) => quotingCall(call, 'sent again unchanged')),
      ],
    }
  })
}

/** One rejection is weak evidence: the agent may have had no way to know. */
function rejection(call: ToolCall): Signal[] {
  if (effectOf(call) !== 'write' && !BAD_INPUT.test(call.outputText.slice(0, 400))) return []
  return [
    {
      confidence: 0.5,
      description: `${call.name} rejected the agent's input.`,
      suggestion: `Tell the agent what ${call.name} requires, and to check that before it calls.`,
      evidence: [quotingResult(call, 'rejected')],
    },
  ]
}
