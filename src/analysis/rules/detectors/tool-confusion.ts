import type { Run, Step, ToolCall } from '../../../trace/view.ts'
import { addTo } from '../../../util/group-by.ts'
import { didYouMean } from '../../../util/options.ts'
import { givenAt } from '../../conversations/conversation.ts'
import { isUnknownTool } from '../reading/outcomes.ts'
import { borrowedFrom, toolsByName } from '../reading/schemas.ts'
import { says } from '../reading/sentence.ts'
import { type Detector, quoting, quotingCall, type Signal } from './detector.ts'

const CALL_MARKUP =
  /<tool_call>|<function_calls?>|<function=|<invoke name=|\[TOOL_CALLS\]|<\|(?:tool_call|python_tag)/
const WRITTEN_CALL =
  /"(?:name|tool|tool_name|function|action)": ?"([\w.-]{1,80})",\s{0,20}"(?:arguments|parameters|input|args|action_input)"|^Action: ?([\w.-]{1,80})|(?<![\w.-])(?:functions\.)?([\w-]{1,80})\((?=\{|["']|\w{1,40} ?[=:])/gm

export const toolConfusion: Detector = (run) => [
  ...unknownTools(run),
  ...run.toolCalls.flatMap((call) => borrowedParameters(givenAt(run, call.step), call)),
  ...run.steps.flatMap((step) => callAsText(givenAt(run, step.step), step)),
]

function unknownTools(run: Run): Signal[] {
  const toolsAt = (call: ToolCall): Map<string, unknown> => toolsByName(givenAt(run, call.step))
  const isUnknown = (call: ToolCall): boolean =>
    isUnknownTool(call) || (run.tools !== undefined && !call.server && !toolsAt(call).has(call.name))
  const groups = new Map<string, ToolCall[]>()
  for (const call of run.toolCalls) if (isUnknown(call)) addTo(groups, call.name, call)
  return [...groups].map(([name, calls]) => ({
    kind: 'proof',
    description:
      `The agent called ${name}, which is not one of its tools. ${didYouMean(name.slice(0, 100), [...toolsAt(calls[0] as ToolCall).keys()])}`.trim(),
    suggestion: 'Name the tools in the prompt, and tell the agent to say so when none of them fits.',
    evidence: calls.map((call) => quotingCall(call, 'no such tool')),
  }))
}

function borrowedParameters(run: Run, call: ToolCall): Signal[] {
  const borrowed = borrowedFrom(run, call)
  if (!borrowed) return []
  return [
    {
      kind: 'proof',
      description: `The agent called ${call.name} with the parameters of ${borrowed.tool}.`,
      suggestion: `Say in the prompt, or in their descriptions, when to use ${call.name} and when ${borrowed.tool}.`,
      evidence: [quotingCall(call, `"${borrowed.key}" belongs to ${borrowed.tool}`)],
    },
  ]
}

function callAsText(run: Run, step: Step): Signal[] {
  const { text, toolCalls } = step
  // With no tools declared, the prompt may ask for calls as text, which the user's code then runs.
  if (toolCalls.length || !run.tools?.length || !/[<([{]|Action:/.test(text)) return []
  const namesTool = run.tools.some(({ name }) => text.includes(name))
  const named = (namesTool ? [...text.matchAll(WRITTEN_CALL)] : []).find((match) =>
    toolsByName(run).has(match[1] ?? match[2] ?? match[3] ?? ''),
  )
  const match = named ?? CALL_MARKUP.exec(text)
  if (
    !match ||
    says(
      text
        .slice(Math.max(0, match.index - 80), match.index)
        .split('\n')
        .at(-1) ?? '',
      'example',
    )
  )
    return []
  const name = match[1] ?? match[2] ?? match[3]
  // `name(…)` is harmless if it reports a call that did run, or answers a how-to question.
  if (
    match[3] &&
    (run.toolCalls.some((call) => call.name === name && call.step < step.step) || says(run.input, 'asksHow'))
  )
    return []
  return [
    {
      kind: match[3] ? 'unsupported' : 'proof',
      description: `The agent wrote a call${name ? ` of ${name}` : ''} as text, so it never ran.`,
      suggestion:
        "Tell the agent to make calls through the tool interface, and check the server's tool-call parser.",
      evidence: [quoting(step, match[0], 'text, not a call')],
    },
  ]
}
