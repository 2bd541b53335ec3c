import type { ChatMessage } from '../agent/input.ts'
import type { EventBody, StoredCall, StoredMessage } from '../trace/events.ts'
import { historyOf, textWithCalls } from '../trace/history.ts'
import type { Redactor } from '../trace/redact.ts'
import type { Run, Step } from '../trace/view.ts'
import { addTo } from '../util/group-by.ts'
import { asObject, textOf } from '../util/json.ts'

/** The parts of a task that a trace provides. */
export interface Question {
  input: string
  history: (ChatMessage & { toolCalls?: StoredCall[] })[]
}

/** A reply that calls a tool in its text, as in ReAct, Hermes, OpenHands or a JSON protocol. */
const ACTION =
  /^(?:Action Input|THOUGHT):|<(?:tool_call|function_calls|execute_\w+)>|<function=|^(?:```\w*\s*)?\{\s*"(?:tool|tool_name)"\s*:|"action_input"\s*:/m
const LAST_ACTION = /final[ _]answer/i
/** The start of a tool result, or of an error about an action, that a program sends as the user's message. */
const RESULT =
  /^(?:(?:observation|(?:tool|function) (?:result|output|response)s?|new terminal output|exitcode):|<(?:returncode|observation|(?:tool|function)_(?:response|results?|output))\b|execution result of |please always provide exactly one action|\[\w+(?: for .*)?\] result:)/i

const tidy = (text: string): string => text.replace(/\r\n?/g, '\n').replaceAll('\0', '').toWellFormed().trim()

function eventsOf({ text, toolCalls, aside }: Step): EventBody[] {
  if (aside) return []
  return [
    ...(tidy(text) ? [{ name: 'text' as const, data: { text } }] : []),
    ...toolCalls.flatMap(({ id, name, input, output }): EventBody[] =>
      output === undefined
        ? []
        : [
            { name: 'tool.call', data: { id, name, input } },
            { name: 'tool.result', data: { id, output } },
          ],
    ),
  ]
}

/** The conversation with the user, and which of the "user" messages are really results. */
function conversationOf({ history = [], userMessages, steps }: Run): [StoredMessage[], Set<string>] {
  const results = new Set<string>()
  const said = new Map<number, string[]>()
  for (const { step, text, sourceIndex } of userMessages) {
    const { toolCalls = [], sourceIndex: replyIndex } = steps[step - 2] ?? {}
    // In spans, a "user" message may be one agent's request to another, or a copy of a call's result.
    const isCopy = toolCalls.some(
      ({ input }) => RESULT.test(text) || Object.values(asObject(input)).includes(text),
    )
    if (tidy(text) && !isCopy) addTo(said, step, text)
    // ATIF keeps an observation within the step that it answers.
    if (sourceIndex !== undefined && sourceIndex === replyIndex) results.add(text)
  }
  const events = [...steps, undefined].flatMap((step, index): EventBody[] => {
    const texts = said.get(index + 1) ?? []
    // Some logs hold each part of a message as a message.
    const parts = texts.filter((text) => !results.has(text)).join('\n\n')
    const messages = [...texts.filter((text) => results.has(text)), parts].filter(Boolean)
    return [
      ...messages.map((text) => ({ name: 'user' as const, data: { text } })),
      ...(step ? eventsOf(step) : []),
    ]
  })
  return [[...history, ...historyOf(events)], results]
}

function followsAction({ text }: StoredMessage, before: StoredMessage | undefined): boolean {
  if (!before) return false
  return (
    RESULT.test(text.trim()) ||
    (before.role === 'assistant' &&
      !before.toolCalls &&
      ACTION.test(before.text) &&
      !LAST_ACTION.test(before.text))
  )
}

/** The user's message number `turn` (by default the last), with its history. Undefined if there is none. */
export function questionOf(run: Run, redactor: Redactor, turn = 0): Question | undefined {
  const [messages, results] = conversationOf(run)
  const asked = messages
    .filter(
      (said, index) =>
        said.role === 'user' && !results.has(said.text) && !followsAction(said, messages[index - 1]),
    )
    .at(turn - 1)
  if (!asked) return undefined
  // Scan everything first: a tool's result may reveal that a value in a message is a credential.
  const texts = [
    run.prompt,
    ...messages.map(textWithCalls),
    ...run.toolCalls.flatMap(({ input, outputText }) => [textOf(input), outputText]),
  ]
  for (const text of texts) redactor.recognizer.spans(text)
  const history = messages.slice(0, messages.indexOf(asked)).map(({ role, text, toolCalls }) => ({
    role,
    ...(toolCalls && {
      toolCalls: toolCalls.map(({ name, input, output }) => ({
        name,
        ...redactor.value({ input, output }, true),
      })),
    }),
    content: redactor.text(tidy(text)),
  }))
  return {
    history: history.filter(({ content, toolCalls }) => content || toolCalls),
    input: redactor.text(tidy(asked.text)),
  }
}
