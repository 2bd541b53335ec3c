// The user's own agent may ignore the prompt that its eval names, and run a built copy. An edit would then pass untested.
import type { PromptFile } from '../agent/prompt.ts'
import { Comparer } from '../gateway/compare.ts'
import type { SnapshotLog } from '../gateway/snapshot-log.ts'
import { eventsNamed } from '../trace/events.ts'
import { digest } from '../util/digest.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath } from '../util/files.ts'
import { mapStrings } from '../util/json.ts'
import { escapeRegExp, oneLine } from '../util/text.ts'
import type { AnyCapture } from './options.ts'

const NOT_SENT = /^---\n[\s\S]*?\n---\n|<!--[\s\S]*?-->/g
/** What agents fill in, in any of the usual spellings, and what a trace hides. */
const MARK =
  /\$?\{+[^{}\n]*\}+|%\w+%|%(?:\(\w+\))?[sd]|\$\w+|<<\w+>>|__\w+__|[[<][A-Z][A-Z\d_ :]+[\]>]|\b[A-Z]+(?:_[A-Z]+)+\b/
/** A template with logic of its own, of which a run may get only a part. */
const LOGIC = /\{%|\{\{[~-]?\s*[#^]/
const HOLDS_SETTINGS = /\.(?:ya?ml|json|toml|prompty?)$/
const SENT_EVENTS = new Set(['prompt', 'tools', 'user', 'exchange'])

const squashed = (text: string): string => text.replace(/\\[\\nt]*|\s+/g, '')
const lettersOf = (text: string): string => squashed(text).replace(/[^\p{L}\p{N}]+/gu, '')

function literalsOf(text: string, { expressions = [] }: PromptFile): string[] {
  const marks = new RegExp([...expressions.map(escapeRegExp), MARK.source].join('|'))
  return text.replace(NOT_SENT, '\n{}').split(marks)
}

/**
 * Throws if a prompt that the eval names did not reach the model as its file has it. A recording notes the prompts
 * that reached it whole, since a replay cannot otherwise tell a deleted line from one that the agent adds.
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
  const linesOf = (prompt: PromptFile): string[] =>
    literalsOf(log.redactor.text(prompt.text), prompt)
      .flatMap((literal) => literal.split('\n'))
      .filter((line) => lettersOf(comparer.view(line)) && comparer.view(line) === line)

  for (const prompt of new Set(named)) {
    const name = displayPath(prompt.file, root) + (prompt.key ? `#${prompt.key}` : '')
    const version = digest(literalsOf(comparer.view(prompt.text), prompt).map(squashed).join(), 8)
    if (log.playback && (start.prompts?.[name] ?? version) !== version)
      throw notReached(name, 'It has been edited since the recording, and the agent sends what it did then.')

    const others = named.flatMap((other) => (other.text === prompt.text ? [] : linesOf(other)))
    const lines = linesOf(prompt).filter((line) => !others.includes(line))
    const missing = lines.filter((line) => !sentLetters.includes(lettersOf(line)))
    const share = 1 - missing.join('').length / lines.join('').length
    const isSentInPart = LOGIC.test(prompt.text) || (!prompt.key && HOLDS_SETTINGS.test(prompt.file))
    // One of `prompts` may be that of an agent which this run never came to.
    const isWrong = prompt === options.prompt ? !isSentInPart || !share : !isSentInPart && share >= 0.5
    if (missing[0] && isWrong) throw notReached(name, `No request holds "${oneLine(missing[0], 100)}".`)

    const isWhole =
      !isSentInPart && literalsOf(prompt.text, prompt).every((text) => sent.includes(squashed(text)))
    if (!log.playback && isWhole) start.prompts = { ...start.prompts, [name]: version }
  }
}

function notReached(name: string, evidence: string): TracegateError {
  return new TracegateError(
    'config',
    `The prompt ${name} never reached the model. ${evidence} If the agent runs a built copy, build it again, or pass on the "prompt" that "agent" is given. If only some tasks use this prompt, name it in "prompts".`,
  )
}
