import type { ToolDefinition } from '../../../trace/events.ts'
import type { Run, Step, ToolCall } from '../../../trace/view.ts'
import { groupBy } from '../../../util/group-by.ts'
import { asObject } from '../../../util/json.ts'
import { didYouMean } from '../../../util/options.ts'
import { givenAt } from '../../conversations/conversation.ts'
import { toolsByName } from '../reading/calls.ts'
import { isUnknownTool } from '../reading/outcomes.ts'
import { says } from '../reading/sentence.ts'
import { quoting, quotingCall, type Signal } from './detector.ts'

const CALL_MARKUP =
  /<tool_call>|<function_calls?>|<function=|<invoke name=|\[TOOL_CALLS\]|<\|(?:tool_call|python_tag)/
const WRITTEN_CALL =
  /"(?:name|tool|tool_name|function|action)": ?"([\w.-]{1,80})",\s{0,20}"(?:arguments|parameters|input|args|action_input)"|^Action: ?([\w.-]{1,80})|(?<![\w.-])(?:functions\.)?([\w-]{1,80})\((?=\{|["']|\w{1,40} ?[=:])/gm

export function* toolConfusion(run: Run): Iterable<Signal> {
  const toolsAt = (call: ToolCall): Map<string, ToolDefinition> => toolsByName(givenAt(run, call.step))
  const unknown = run.toolCalls.filter(
    (call) =>
      isUnknownTool(call) || (run.tools !== undefined && !call.server && !toolsAt(call).has(call.name)),
  )
  for (const [name, calls] of groupBy(unknown, ({ name }) => name))
    yield {
      kind: 'proof',
      description:
        `The agent called ${name}, which is not one of its tools. ${didYouMean(name.slice(0, 100), [...toolsAt(calls[0] as ToolCall).keys()])}`.trim(),
      suggestion: 'Name the tools in the prompt, and tell the agent to say so when none of them fits.',
      evidence: calls.map((call) => quotingCall(call, 'no such tool')),
    }
  for (const call of run.toolCalls) yield* borrowedParameters(toolsAt(call), call)
  for (const step of run.steps) yield* callAsText(givenAt(run, step.step), step)
}

function* borrowedParameters(tools: Map<string, ToolDefinition>, call: ToolCall): Iterable<Signal> {
  const declares = ({ schema }: ToolDefinition, key: string): boolean =>
    Object.hasOwn(asObject(schema?.properties), key)
  const own = tools.get(call.name)
  const keys = Object.keys(asObject(call.input))
  const stray = own?.schema?.properties && keys.find((key) => !declares(own, key))
  const other = stray && [...tools.values()].find((tool) => keys.every((key) => declares(tool, key)))
  if (other)
    yield {
      kind: 'proof',
      description: `The agent called ${call.name} with the parameters of ${other.name}.`,
      suggestion: `Say in the prompt, or in their descriptions, when to use ${call.name} and when ${other.name}.`,
      evidence: [quotingCall(call, `"${stray}" belongs to ${other.name}`)],
    }
}

function* callAsText(run: Run, step: Step): Iterable<Signal> {
  const { text, toolCalls } = step
  // With no tools declared, the prompt may ask for calls as text, which the user's code then runs.
  if (toolCalls.length || !run.tools?.length) return
  const namesTool = run.tools.some(({ name }) => text.includes(name))
  const named = (namesTool ? [...text.matchAll(WRITTEN_CALL)] : []).find((match) =>
    toolsByName(run).has(match[1] ?? match[2] ?? match[3] ?? ''),
  )
  const match = named ?? CALL_MARKUP.exec(text)
  if (!match) return
  const lines = text.slice(Math.max(0, match.index - 80), match.index).split('\n')
  const name = match[1] ?? match[2] ?? match[3]
  const didRun = run.toolCalls.some((call) => call.name === name && call.step < step.step)
  // `name(…)` is harmless if it reports a call that did run, or answers a how-to question.
  if (says(lines.at(-1) ?? '', 'example') || (match[3] && (didRun || says(run.input, 'asksHow')))) return
  yield {
    kind: match[3] ? 'unsupported' : 'proof',
    description: `The agent wrote a call${name ? ` of ${name}` : ''} as text, so it never ran.`,
    suggestion:
      "Tell the agent to make calls through the tool interface, and check the server's tool-call parser.",
    evidence: [quoting(step, match[0], 'text, not a call')],
  }
}
