import { wordsOf } from '../../agent/input.ts'
import { VARIABLE } from '../../agent/prompt.ts'
import type { Trace } from '../../analysis/types.ts'
import type { AnyCapture } from '../../run/options.ts'
import { type Redactor, withoutNumbering } from '../../trace/redact.ts'
import { toJson } from '../../util/json.ts'
import { withLineFeeds } from '../../util/text.ts'
import type { Subject } from '../protocol.ts'
import { promptsRead } from './inputs.ts'

/** Adds one capture to what the optimizer knows of a test. `trace` is undefined if there was no run. */
export function describeSubject(
  sofar: Subject | undefined,
  options: AnyCapture,
  trace: Trace | undefined,
  redactor: Redactor,
): Subject {
  const sent = [trace?.prompt ?? '', ...(trace?.userMessages ?? []).map(({ text }) => text)].join('\n')
  const comparable = (text: string): string => withoutNumbering(withLineFeeds(redactor.text(text)))
  const holds = (text: string, template: string): boolean =>
    template.trim() !== '' &&
    template
      .replace(VARIABLE, '\0')
      .split('\0')
      .every((literal) => comparable(text).includes(comparable(literal).trim()))

  const prompts = { ...sofar?.prompts }
  for (const { file, text } of promptsRead.values()) {
    // A prompt file also counts when its text was put into a longer prompt, or into the agent's own.
    const isGiven =
      typeof options.prompt === 'object' ? options.prompt.file === file : holds(options.prompt ?? '', text)
    const reached = holds(sent, text)
    const isAnother = typeof options.prompt === 'object' && !options.agent
    if (isGiven || (reached && !isAnother)) prompts[file] ||= reached
  }
  return {
    input: redactor.text(wordsOf(options.input)),
    expected: options.expected === undefined ? undefined : redactor.value(toJson(options.expected)),
    ...sofar,
    prompts,
    model: options.model,
  }
}
