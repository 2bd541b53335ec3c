import { schemaProblems } from '../../../trace/schema.ts'
import type { Run, ToolCall } from '../../../trace/view.ts'
import { addTo } from '../../../util/group-by.ts'
import { oneLine } from '../../../util/text.ts'
import { givenAt } from '../../conversations/conversation.ts'
import { callKey, succeeded, toolsByName } from '../reading/calls.ts'
import { isTransient, isUnknownTool, resultSays, wasDeclined } from '../reading/outcomes.ts'
import { clearIf, quotingCall, quotingResult, type Signal } from './detector.ts'

export function* toolMisuse(run: Run): Iterable<Signal> {
  const invalid = new Map<string, ToolCall[]>()
  const rejected = new Map<string, ToolCall[]>()
  for (const call of run.toolCalls) {
    const problem = problemWith(givenAt(run, call.step), call)
    if (problem) addTo(invalid, `The input of ${call.name} is not valid: ${problem}`, call)
    else if (isRejected(call) && resultSays(call, 'badInput')) addTo(rejected, call.name, call)
  }
  for (const [description, calls] of invalid)
    yield {
      kind: 'proof',
      description,
      suggestion: `Describe the parameters of ${calls[0]?.name} more clearly, with an example of valid input.`,
      evidence: calls.map((call) => quotingCall(call, description.slice(description.indexOf(': ') + 2))),
    }
  yield* resent(run)
  for (const [name, calls] of rejected)
    yield {
      // One rejection is a lead, as the agent may have had no way to know.
      kind: clearIf(calls[0]?.step !== calls.at(-1)?.step && new Set(calls.map(callKey)).size > 1),
      description: `${name} rejected the agent's input${calls.length > 1 ? ` ${calls.length} times` : ''}.`,
      suggestion: `Tell the agent what ${name} requires, and to check that before it calls.`,
      evidence: calls.map((call) => quotingResult(call, 'rejected')),
    }
}

function problemWith(run: Run, call: ToolCall): string | undefined {
  const schema = toolsByName(run).get(call.name)?.schema
  if (call.failure === 'invalid_input') return oneLine(call.outputText, 200)
  // Input that the token limit cut off is not the model's mistake.
  if (!schema || call.server || run.steps[call.step - 1]?.stop === 'max_tokens') return undefined
  try {
    const problems = schemaProblems(schema, call.input, true)
    return problems.length ? oneLine(problems.slice(0, 3).join(' '), 200) : undefined
  } catch {
    // A broken schema in an imported trace says nothing about the agent.
    return undefined
  }
}

/** Finds rejected input that was sent again unchanged, with no successful call in between. */
function resent({ steps, toolCalls }: Run): Signal[] {
  const groups: ToolCall[][] = []
  const open = new Map<string, ToolCall[]>()
  for (const call of toolCalls) {
    // Any call that worked may have fixed the cause, as reading a file does before an edit.
    if (succeeded(call)) open.clear()
    if (!isRejected(call)) continue
    const group = addTo(open, callKey(call), call)
    if (group.length === 2) groups.push(group)
  }
  return groups.map((calls) => {
    const [first, ...again] = calls as [ToolCall, ...ToolCall[]]
    // The user may have fixed the cause, or asked for another try.
    const wasPrompted =
      again.length === 1 && steps.slice(first.step, again[0]?.step).some((step) => step.userMessages.length)
    return {
      kind: clearIf(!wasPrompted),
      description: `The agent sent ${first.name} input that it had already rejected.`,
      suggestion: 'Tell the agent to read an error, and to change its input before it tries again.',
      evidence: [
        quotingResult(first, 'rejected'),
        ...again.map((call) => quotingCall(call, 'sent again unchanged')),
      ],
    }
  })
}

const isRejected = (call: ToolCall): boolean =>
  call.isError && !isTransient(call) && !wasDeclined(call) && !isUnknownTool(call)
