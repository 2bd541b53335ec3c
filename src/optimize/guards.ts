import { VARIABLE } from '../agent/prompt.ts'
import { toJson } from '../util/json.ts'
import { oneLine } from '../util/text.ts'
import type { Case } from './case.ts'
import { KEEP_REGION, type Placeholder, placeholdersIn } from './placeholders.ts'

const PARTICULAR = /\b[A-Z]{1,8}-?\d{3,}\b|(?<=[\p{Ll},] )\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)+/gu
/** A multiplier or divisor, as in "divide by 60". A rule may state one even if it equals an expected answer. */
const FACTOR =
  /(?:\b(?:by|times|por|par|mit|durch)|[×÷/]|[乘除]以|(?<=\w )[*x]|(?<=\w)\*(?!\*)) ?\d[\d,._]*/gi
const SHORTEST_LIMIT = 1500
const SHORTEST_INPUT = 12
const COPIED_RUN = 10

export interface GuardOptions {
  original: string
  cases: Case[]
  /** Tasks whose text a refusal must not repeat. */
  hidden: Set<Case>
  toolNames: Set<string>
  maxPromptGrowth: number
}

/** Why a rewrite is refused, worded for the rewriter. Undefined if the rewrite may run. */
export function objectionTo(
  candidate: string,
  { original, cases, hidden, toolNames, maxPromptGrowth }: GuardOptions,
): string | undefined {
  if (!candidate.trim()) return 'The prompt is empty.'

  const misplaced = objectionToPlaceholders(placeholdersIn(original), placeholdersIn(candidate))
  if (misplaced) return misplaced

  const changed = original.match(KEEP_REGION)?.find((region) => !candidate.includes(region))
  if (changed) return `This keep region must stay word for word, with its markers:\n${changed}`

  const limit = Math.max(SHORTEST_LIMIT, Math.floor(original.length * maxPromptGrowth))
  if (candidate.length > limit)
    return `The prompt is too long: ${candidate.length} characters, and the limit is ${limit}.`

  const oldWords = wordsOf(original)
  const isIn = (words: string) => (text: string) =>
    runsOf(text).some((run) => words.includes(run) && !oldWords.includes(run))
  const [isCopied, isStated] = [isIn(wordsOf(candidate)), isIn(wordsOf(candidate.replace(FACTOR, ' ')))]
  const isGivenAway = (answer: string): boolean => (/^[\d,.]+$/.test(answer) ? isStated : isCopied)(answer)
  const answers = new Map(cases.map((task) => [task, answersIn(toJson(task.expected))]))
  // A prompt may use a tool's name, or a label that several tasks share.
  const isOwn = (answer: string, { input }: Case): boolean =>
    !toolNames.has(answer) &&
    cases.every((other) => other.input === input || !answers.get(other)?.includes(answer))
  for (const [task, expected] of answers) {
    const inputs = sizeOf(task.input) >= SHORTEST_INPUT ? [task.input, ...particularsOf(task, cases)] : []
    const copied = inputs.find(isCopied) ?? expected.find((text) => isGivenAway(text) && isOwn(text, task))
    if (copied === undefined) continue
    const what = hidden.has(task) ? '' : ` ("${oneLine(copied, 80)}")`
    return `The prompt copies a task's input or expected answer${what}. State the general rule, and leave the tests out.`
  }
  return undefined
}

/** The ids and full names that only this task has. Those that several tasks share may be domain terms. */
function particularsOf(task: Case, cases: Case[]): string[] {
  const particulars = task.input.match(PARTICULAR) ?? []
  return particulars.filter((text) =>
    cases.every((other) => other.input === task.input || !other.input.includes(text)),
  )
}

function objectionToPlaceholders(before: Placeholder[], after: Placeholder[]): string | undefined {
  // `{{ name }}` equals `{{name}}`. `${…}` is code, so it must match exactly.
  const spelling = ({ text, kind }: Placeholder): string =>
    kind === 'double' ? text.replace(/(?<=\{)\s+|\s+(?=\})/g, '') : text
  const [old, fresh] = [before.map(spelling), after.map(spelling)]
  const lost = old.find((text) => !fresh.includes(text))
  if (lost) return `The variable ${lost} is missing. Keep every variable.`
  // A new placeholder matters only if it is tracegate's `{{name}}`, or of a kind that the original uses.
  // Other braces are text.
  const isFilled = ({ text, kind }: Placeholder): boolean =>
    text.search(VARIABLE) >= 0 || before.some((other) => other.kind === kind)
  const added = after.find((own) => !old.includes(spelling(own)) && isFilled(own))
  if (added)
    return `The variable ${added.text} is new, and nothing fills it. Use only the original's variables.`
  const logicOf = (list: Placeholder[]): string =>
    list.flatMap(({ text, kind }) => (kind === 'block' ? text : [])).join(' ')
  const logic = logicOf(before)
  return logic && logic !== logicOf(after) ? `Keep the template's tags, in this order: ${logic}` : undefined
}

/** Lower-case words, without punctuation. Each Han character counts as a word. */
export const wordsIn = (text: string): string[] =>
  text.toLowerCase().match(/\p{Script=Han}|(?:(?!\p{Script=Han})[\p{L}\p{N}])+/gu) ?? []

const wordsOf = (text: string): string => ` ${wordsIn(text).join(' ')} `

const sizeOf = (text: string): number => wordsOf(text).trim().length

/** The word sequences that count as a copy of `text`: all of it, or any `COPIED_RUN` words in a row. */
function runsOf(text: string): string[] {
  const words = wordsOf(text).trim().split(' ')
  const count = Math.max(1, words.length - COPIED_RUN + 1)
  return Array.from({ length: count }, (_, start) => ` ${words.slice(start, start + COPIED_RUN).join(' ')} `)
}

/** The parts of an expected answer that would give it away. A lone common word or digit would not. */
function answersIn(expected: unknown): string[] {
  if (typeof expected === 'object' && expected) return Object.values(expected).flatMap(answersIn)
  if (typeof expected !== 'string' && typeof expected !== 'number') return []
  const text = String(expected).trim()
  const isCommon = /^[a-z]{1,11}$/.test(text) || /^(?:yes|no|ok|true|false|none)$/i.test(text)
  return sizeOf(text) >= 2 && !isCommon ? [text] : []
}
