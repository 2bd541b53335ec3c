import type { ChatMessage } from '../agent/agent.ts'
import type { Redactor } from '../trace/redact.ts'
import type { Run, Step, UserMessage } from '../trace/view.ts'
import { asObject, textOf } from '../util/json.ts'
import { withLineFeeds } from '../util/text.ts'

/** What a trace can give of a task. */
export interface Question {
  input: string
  history: ChatMessage[]
}

/** Whether a "user" message is really what one agent passed to another through a tool. Spans show both alike. */
function isDelegated({ step, text }: UserMessage, steps: Step[]): boolean {
  return Boolean(
    steps[step - 2]?.toolCalls.some(({ input }) => Object.values(asObject(input)).includes(text)),
  )
}

/** What the user said and was answered, in turn. Calls, results and other agents' words are left out. */
function messagesOf({ history = [], userMessages, steps }: Run): ChatMessage[] {
  const said = [
    ...history.map(({ role, text }) => ({ role, text, order: 0 })),
    ...userMessages
      .filter((message) => !isDelegated(message, steps))
      .map(({ step, text }) => ({ role: 'user' as const, text, order: step - 0.5 })),
    ...steps.flatMap(({ step, text, aside }) =>
      aside ? [] : { role: 'assistant' as const, text, order: step },
    ),
  ].sort((a, b) => a.order - b.order)

  const messages: (ChatMessage & { order: number })[] = []
  for (const { role, text, order } of said) {
    const content = withLineFeeds(text).replace(/\r/g, '\n').replaceAll('\0', '').toWellFormed().trim()
    const last = messages.at(-1)
    if (!content) continue
    // Some logs hold each part of a message as a message.
    if (order && last?.role === role && (role === 'assistant' || last.order === order))
      last.content += `\n\n${content}`
    else messages.push({ role, content, order })
  }
  return messages.map(({ role, content }) => ({ role, content }))
}

/** The user's message number `turn`, or else their last, with all that came before. Undefined if there is none. */
export function questionOf(run: Run, redactor: Redactor, turn = 0): Question | undefined {
  const messages = messagesOf(run)
  const asked = messages.filter(({ role }) => role === 'user').at(turn - 1)
  if (!asked) return undefined
  // A tool's result may show that something is a credential, where a message only repeats it.
  const texts = [
    run.prompt,
    ...messages.map(({ content }) => content),
    ...run.toolCalls.flatMap(({ input, outputText }) => [textOf(input), outputText]),
  ]
  for (const text of texts) redactor.recognizer.spans(text)
  const history = messages
    .slice(0, messages.indexOf(asked))
    .map(({ role, content }) => ({ role, content: redactor.text(content) }))
  return { history, input: redactor.text(asked.content) }
}
