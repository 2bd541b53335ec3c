// The user's own agent may ignore the prompt that its eval names, and run a built copy. An edit would then pass untested.
import type { PromptFile } from '../agent/prompt.ts'
import { Comparer } from '../gateway/compare/compare.ts'
import type { SnapshotLog } from '../gateway/snapshot-log.ts'
import { eventsNamed } from '../trace/events.ts'
import { digest } from '../util/digest.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath } from '../util/files.ts'
import { mapStrings } from '../util/json.ts'
import { escapeRegExp, oneLine } from '../util/text.ts'
import type { AnyCapture } from './options.ts'

const NOT_SENT = /^(---|\+\+\+)\n[\s\S]*?\n\1\n|<!--[\s\S]*?-->/g
/** Template variables, in the common syntaxes. */
const MARK = /\$?\{+[^{}]*\}+|<+%?[^<>\n]*>+|\[+[^[\]\n]*\]+|%\w+%?|[$:@]\w+|__\w+__|\b[A-Z][A-Z\d_]+\b/
/** A whole sentence with nothing in it that an agent might fill in or strip. */
const PLAIN_SENTENCE = /^\s*(?:[-*] |\d+\. )?(?!.*\p{Lu}{2})[\p{L}\p{M}\d ,.;'’!?，。-]+[.!?。]\s*$/u
/** Marks a template with conditions or loops, which may be sent only in part. */
const LOGIC = /\{%|\{\{[~-]?\s*[#^]/
const HOLDS_SETTINGS = /\.(?:ya?ml|json|toml|prompty?)$/
const SENT_EVENTS = new Set(['prompt', 'tools', 'user', 'exchange'])

const squashed = (text: string): string => text.replace(/\\[\\nt]*|\s+/g, '')
const lettersOf = (text: string): string => squashed(text).replace(/[^\p{L}\p{N}]+/gu, '')

/** The prompt's text, split at the template variables that the agent filled in. */
function literalsOf(text: string, { expressions = [] }: PromptFile, sent: string): string[] {
  const marks = new RegExp([...expressions.map(escapeRegExp), MARK.source].join('|'), 'g')
  const unlessSent = (part: string): string => (sent.includes(squashed(part)) ? part : '\0')
  return text.replace(NOT_SENT, unlessSent).replace(marks, unlessSent).split('\0').map(squashed)
}

/**
 * Throws if the current text of a prompt that the eval names did not reach the model. A recording stores a digest of
 * each prompt that was sent in full, since replay could not otherwise detect a deleted line.
 */
export function checkNamedPrompts(options: AnyCapture, log: SnapshotLog, root: string): void {
  const named = [options.prompt, ...Object.values(options.prompts ?? {})].filter(
    (own) => typeof own === 'object',
  )
  const start = eventsNamed(log.events, 'trace.start')[0]?.data
  if (!options.agent || !named.length || !start) return
  const texts: string[] = []
  for (const { name, data } of log.events)
    if (SENT_EVENTS.has(name)) mapStrings({ ...data, response: null }, (text) => String(texts.push(text)))
  const sent = squashed(log.redactor.placeholders.reveal(texts.join('\n')))
  const sentLetters = lettersOf(sent)
  const comparer = new Comparer(options.normalize)
  const isSent = (text: string): boolean => sentLetters.includes(lettersOf(text))
  const textOf = ({ text }: PromptFile): string => log.redactor.text(text.replace(NOT_SENT, '\n'))

  for (const prompt of new Set(named)) {
    const name = displayPath(prompt.file, root) + (prompt.key ? `#${prompt.key}` : '')
    const version = digest(literalsOf(comparer.view(prompt.text), prompt, sent).join(''), 8)
    if ((start.prompts?.[name] ?? version) !== version)
      throw notReached(
        name,
        'The prompt was edited after the recording, but the agent still sends the old text.',
      )

    const isSentInPart = LOGIC.test(prompt.text) || (!prompt.key && HOLDS_SETTINGS.test(prompt.file))
    const others = named.flatMap((other) => (other.text === prompt.text ? [] : textOf(other).split('\n')))
    const lines = textOf(prompt)
      .split('\n')
      .filter((line) => !others.includes(line) && comparer.view(line) === line)
    const missing = isSentInPart
      ? undefined
      : lines.find((line) => PLAIN_SENTENCE.test(line) && !isSent(line))
    // An entry in `prompts` may belong to an agent that this run never reached.
    const isMeant = prompt === options.prompt || shareOf(lines, isSent) >= 0.5
    if (missing && isMeant) throw notReached(name, `No request contains "${oneLine(missing, 100)}".`)
    if (
      prompt === options.prompt &&
      shareOf(lines.join(' ').split(/\s+/), isSent) < (isSentInPart ? 0.1 : 0.4)
    )
      throw notReached(name, 'No request contains similar text.')

    const isWhole =
      !isSentInPart && literalsOf(prompt.text, prompt, sent).every((text) => sent.includes(text))
    if (isWhole) start.prompts = { ...start.prompts, [name]: version }
  }
}

/** The share of `parts`, by length, for which `holds` is true. NaN if there are no parts. */
const shareOf = (parts: string[], holds: (part: string) => boolean): number =>
  parts.filter(holds).join('').length / parts.join('').length

function notReached(name: string, evidence: string): TracegateError {
  return new TracegateError(
    'config',
    `The prompt ${name} never reached the model. ${evidence} If the agent runs a built copy, rebuild it, or use the "prompt" that "agent" receives. If only some tasks use this prompt, name it in "prompts".`,
  )
}
