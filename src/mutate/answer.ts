import type { TraceEvent } from '../trace/events.ts'
import { hasPlaceholder } from '../trace/placeholders.ts'
import { type Run, viewRun } from '../trace/view.ts'
import { textOf, toJson, tryParseJson } from '../util/json.ts'
import { escapeRegExp } from '../util/text.ts'
import { expectAnswer, literal } from './code.ts'
import { type LeafAtPath, leavesOf, withLeaf } from './leaves.ts'
import type { Mutant, Original } from './types.ts'

/** What the agent returned, or else its last reply. */
export const answerOf = ({ value, output }: Run): unknown => value ?? output

/** A copy of the run with `answer` in place of its own. */
export function withAnswer(run: Run, answer: unknown): Run {
  const output = textOf(toJson(answer))
  const reply = run.steps.findLast(({ aside }) => !aside)
  const said = reply?.text ?? ''
  // The user's own agent may have parsed the reply, or cut its answer out of it.
  const isParsed = textOf(tryParseJson(said)) === run.output
  const text = isParsed ? output : run.output ? said.replace(run.output.trim(), () => output) : output
  // As in `endingOf`, an empty answer is allowed only after a tool call.
  const status = output.trim() || run.toolCalls.length ? run.status : 'empty'

  let step = 0
  let isWritten = false
  const events = run.events.flatMap((event): TraceEvent[] => {
    if (event.name === 'model.response') step++
    if (event.name === 'trace.end') return [{ ...event, data: { ...event.data, status, output } }]
    if (event.name !== 'text' || step !== reply?.step) return [event]
    if (isWritten) return []
    isWritten = true
    return [{ ...event, data: { ...event.data, text } }]
  })
  const mutant = viewRun(events)
  return {
    ...mutant,
    // Reuse the original call objects, so that their results are not read again for each mutant.
    steps: mutant.steps.map((own, index) => ({ ...own, toolCalls: run.steps[index]?.toolCalls ?? [] })),
    toolCalls: run.toolCalls,
    value: run.value === undefined || run.value === null ? run.value : answer,
  }
}

/** The answer with new text in some of its leaves, each of which keeps its type. */
export function editAnswer(run: Run, edits: [LeafAtPath, string][]): Omit<Mutant, 'description'> {
  const typed = ([{ path, value }, text]: [LeafAtPath, string]): LeafAtPath => ({
    path,
    value: typeof value === 'string' ? text : typeof value === 'number' ? Number(text) : text === 'true',
  })
  return {
    run: withAnswer(run, edits.map(typed).reduce(withLeaf, answerOf(run))),
    assertions: edits.flatMap(([leaf]) => expectField(leaf)),
  }
}

export const expectField = ({ path, value }: LeafAtPath): string[] =>
  path.length ? [`expect(trace.value).toHaveProperty(${literal(path)}, ${literal(value)})`] : []

/** One assertion that suits every task, if `expected` is a text, a number or a list of texts. */
export function expectExpected(expected: unknown): string[] {
  if (typeof expected === 'string') return ['expect(trace.output).toContain(task.expected)']
  if (typeof expected === 'number') return ['expect(trace.output).toContain(String(task.expected))']
  return Array.isArray(expected) && expected.every((part) => typeof part === 'string')
    ? ['for (const part of task.expected) expect(trace.output).toContain(part)']
    : []
}

/** The sources of a correct answer: `expected` and the tools' results. */
export const sourcesOf = ({ run, expected }: Original): string[] =>
  leavesOf([expected, run.toolCalls.map(({ output }) => output)]).map(({ value }) => String(value))

export const textsOfAnswer = (run: Run): string[] => leavesOf(answerOf(run)).map(({ value }) => String(value))

/** Matches `value`, except inside a longer word or number. */
const standing = (value: string): RegExp =>
  new RegExp(
    `(?<![A-Za-z\\d]|\\d[.,])${escapeRegExp(value)}(?!${/\d$/.test(value) ? '[.,]?\\d' : '[A-Za-z\\d]'})`,
    'g',
  )

/**
 * For each value, a function that makes a mutant by replacing that value throughout the answer. It prefers values that
 * came from a tool or `expected`, then values that are not in the question.
 */
export function replacements(
  original: Original,
  values: string[],
  otherThan: (value: string) => string,
): (() => Mutant)[] {
  const { run, expected } = original
  const holds = (texts: string[], value: string): boolean =>
    texts.some((text) => text.includes(value) && standing(value).test(text))
  const [texts, sources] = [textsOfAnswer(run), sourcesOf(original)]
  const all = [...new Set(values)].filter((value) => !hasPlaceholder(`[${value}`) && holds(texts, value))
  const news = all.filter((value) => !holds([run.input], value))
  const chosen = [news.filter((value) => holds(sources, value)), news, all].find(({ length }) => length)

  return (chosen ?? []).map((value) => () => {
    const [pattern, other] = [standing(value), otherThan(value)]
    const edits = leavesOf(answerOf(run)).flatMap((leaf): [LeafAtPath, string][] => {
      const text = String(leaf.value).replace(pattern, () => other)
      return text === String(leaf.value) || typeof leaf.value === 'boolean' ? [] : [[leaf, text]]
    })
    const edited = editAnswer(run, edits)
    return {
      run: edited.run,
      description: `the answer says ${JSON.stringify(other)} in place of ${JSON.stringify(value)}`,
      assertions: [
        ...expectExpected(expected),
        ...edited.assertions,
        expectAnswer('toContain', value),
        expectAnswer('toMatch', new RegExp(pattern.source)),
      ],
    }
  })
}
