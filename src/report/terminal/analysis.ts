import { callText, type Passage, passagesOf, sourcesOf } from '../../analysis/passages.ts'
import type { Analysis, Evidence, Finding } from '../../analysis/types.ts'
import { hasSeveralAgents } from '../../trace/agents/links.ts'
import type { Run, ToolCall } from '../../trace/view.ts'
import { indent, oneLine, plural, printable, sections } from '../../util/text.ts'
import { capped } from '../groups.ts'
import { widthOf } from './width.ts'

const CONTEXT_LENGTH = 44
const QUOTE_LENGTH = 100
const MAX_EXCERPTS = 6
const MAX_LISTED = 10

export const THINKING_WITHHELD = "The judge refused to read the agent's thinking, and judged without it"

/** The rules check `tool_misuse` and `circular_reasoning` fully. The other patterns need a judge. */
export const PARTLY_CHECKED = 'hallucination, instruction_drift and 6 more patterns were only partly checked'

/** One line with a dismissed finding, the judge's reason, and the source that the judge quoted. */
export function describeDismissed({ pattern, evidence, dismissed }: Finding): string {
  const quoted = ({ quote, step }: Evidence): string => `"${oneLine(quote, 60)}" at step ${step}`
  const fault = evidence.at(-1)
  const source = dismissed?.evidence ? ` Source: ${quoted(dismissed.evidence)}` : ''
  return `Dismissed by the judge: ${oneLine(pattern, 60)}${fault ? `, ${quoted(fault)}` : ''}: ${oneLine(dismissed?.reason ?? '', 300)}${source}`
}

/** A line of the timeline. Carets go under `marked`. */
interface Excerpt {
  label: string
  before: string
  marked?: string
  after?: string
  note?: string
}

/** The place of a finding in its run, with carets under each quote, and then the suggestion. */
export function formatFinding(run: Run, { evidence, description, suggestion }: Finding): string {
  const passages = passagesOf(run)
  const half = MAX_EXCERPTS / 2
  const shown =
    evidence.length > MAX_EXCERPTS ? [...evidence.slice(0, half), ...evidence.slice(-half)] : evidence
  const places = shown.map(
    (item) =>
      sourcesOf(
        item,
        passages.filter(({ step }) => step === item.step),
      )[0],
  )
  const isShared = hasSeveralAgents(run.steps)
  const labelOf = (place: string, step: number): string =>
    isShared && run.steps[step - 1] ? `${place} (${run.steps[step - 1]?.agent})` : place
  const excerpts = shown.map((item, index) => {
    const excerpt = excerptOf(item, places[index])
    return places[index]?.kind === 'user' ? excerpt : { ...excerpt, label: labelOf(excerpt.label, item.step) }
  })
  const last = excerpts.at(-1)
  if (last) last.note ??= description

  // A reply is easier to judge beside the result that came before it.
  const lead = callBefore(run, shown[0]?.step ?? 0)
  if (lead && !places.some((place) => place?.call))
    excerpts.unshift({
      label: labelOf(`step ${lead.step}`, lead.step),
      before: `${oneLine(callText(lead), 60)}${resultOf(lead)}`,
    })

  const labelWidth = Math.max(...excerpts.map(({ label }) => label.length))
  const timeline = excerpts.map((excerpt) => formatExcerpt(excerpt, labelWidth)).join('\n')
  return sections(
    timeline || `  ${oneLine(description, 400)}`,
    suggestion && `Suggestion: ${oneLine(suggestion, 600)}`,
  )
}

/** The last call that a step's own conversation had made before it. */
function callBefore({ steps, toolCalls }: Run, number: number): ToolCall | undefined {
  let step = steps[number - 1]
  if (!step?.given) return toolCalls.findLast((call) => call.step < number)
  do step = steps[(step.given?.after ?? 0) - 1]
  while (step && !step.toolCalls.length)
  return step?.toolCalls.at(-1)
}

/** The score, and the lines that add up to it. */
export function formatScore(analysis: Analysis): string {
  const { score, basis, breakdown, scores, advisory, droppedFindings, thinkingWithheld } = analysis
  const signed = (points: number, index: number): string => `${index && points > 0 ? '+' : ''}${points}`
  const named = Object.entries(scores).map(
    ([name, value]) => `${oneLine(name, 60)} ${Number(value.toFixed(1))}`,
  )
  const lines = breakdown.map(
    ({ points, reason }, index) => `${signed(points, index).padStart(6)}  ${oneLine(reason, 200)}`,
  )
  return [
    ...(analysis.unscored
      ? ['No score: part of the log could not be read']
      : [`Score ${score} of 100 (${basis})`, ...lines]),
    ...capped(analysis.unread ?? [], MAX_LISTED, (what) => `  Not read: ${oneLine(what, 300)}`),
    ...(named.length ? [`  Other scores: ${named.join(', ')}`] : []),
    ...(droppedFindings
      ? [`  Dropped ${plural(droppedFindings, 'finding')} of the judge's, whose quote is not in the trace.`]
      : []),
    ...(thinkingWithheld ? [`  ${THINKING_WITHHELD}.`] : []),
    ...advisory.slice(0, MAX_LISTED).map((finding) => {
      const { source, pattern, description, dismissed } = finding
      if (dismissed) return `  ${describeDismissed(finding)}`
      return `  Not counted, from the ${source === 'rule' ? 'rules' : source}: ${oneLine(`${pattern}: ${description}`, 200)}`
    }),
  ].join('\n')
}

/** The whole analysis of one run. */
export function formatAnalysis(run: Run, analysis: Analysis): string {
  const { id = 'trace', status, steps, toolCalls } = run
  const { findings, hints, diagnostics, strengths, weaknesses, recommendations } = analysis
  const list = (title: string, items: string[]): string =>
    items.length
      ? [`${title}:`, ...capped(items, MAX_LISTED, (item) => `  ${oneLine(item, 400)}`)].join('\n')
      : ''
  // A finding's own description and suggestion are shown with it.
  const shown = new Set(findings.flatMap(({ description, suggestion }) => [description, suggestion]))
  const isNew = (text: string): boolean => !shown.has(text)
  const body = [
    formatScore(analysis),
    ...capped(findings, MAX_LISTED, (finding) => {
      const { pattern, severity, confidence, description } = finding
      return `${oneLine(`${pattern} (${severity}, confidence ${confidence}): ${description}`, 400)}\n\n${formatFinding(run, finding)}`
    }),
    list(
      'Hints',
      hints.map(({ pattern, description }) => `${pattern}: ${description}`),
    ),
    list(
      'Diagnostics',
      diagnostics.map(({ name, description, remedy }) => `${name}: ${description} ${remedy}`),
    ),
    list('Strengths', strengths),
    list('Weaknesses', weaknesses.filter(isNew)),
    list('Recommendations', recommendations.filter(isNew)),
  ]
  const heading = `${oneLine(id, 200)}: ${status}, ${plural(steps.length, 'step')}, ${plural(toolCalls.length, 'tool call')}`
  return `${heading}\n\n${indent(sections(...body))}`
}

function excerptOf({ quote, step, note }: Evidence, passage: Passage | undefined): Excerpt {
  const { kind = 'reply', text = quote, call } = passage ?? {}
  const start = text.indexOf(quote)
  const end = start + quote.length
  const head = flat(text.slice(Math.max(0, start - CONTEXT_LENGTH), start)).trimStart()
  const tail = flat(text.slice(end, end + CONTEXT_LENGTH)).trimEnd()
  const [open, close] = frameOf(kind, call)
  return {
    label: kind === 'prompt' ? 'prompt' : `step ${step}`,
    before: `${open}${start > CONTEXT_LENGTH ? '…' : ''}${head}`,
    marked: oneLine(quote, QUOTE_LENGTH),
    after: `${quote.length > QUOTE_LENGTH ? '' : tail + (end + CONTEXT_LENGTH < text.length ? '…' : '')}${close}`,
    note,
  }
}

function frameOf(kind: Passage['kind'], call: ToolCall | undefined): [open: string, close: string] {
  if (call) return kind === 'call' ? ['', resultOf(call)] : [`${oneLine(callText(call), 60)} -> `, '']
  return [kind === 'user' || kind === 'asked' || kind === 'thinking' ? `${kind}: "` : '"', '"']
}

function formatExcerpt(
  { label, before, marked = '', after = '', note }: Excerpt,
  labelWidth: number,
): string {
  const lead = `  ${label.padEnd(labelWidth)}  ${before}`
  if (!marked) return lead + after
  const carets = `${' '.repeat(widthOf(lead))}${'^'.repeat(widthOf(marked))}`
  return `${lead}${marked}${after}\n${carets}${note ? ` ${oneLine(note, 400)}` : ''}`
}

const resultOf = ({ output, outputText }: ToolCall): string =>
  output === undefined ? '' : ` -> ${oneLine(outputText, 60) || '(nothing)'}`

/** Puts text on one line. Slicing may have left half a surrogate pair at either end, which is removed. */
const flat = (text: string): string =>
  printable(text.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '').toWellFormed()).replace(/\s+/g, ' ')
