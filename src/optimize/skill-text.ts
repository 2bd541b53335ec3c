import { escapeMarkdown, oneLine, plural, sections } from '../util/text.ts'
import { changedNames, textOfPrompt } from './candidate.ts'
import type { FailureFound, RunInBrief } from './failures-found.ts'
import { describeOutcome, describeRate } from './outcome-text.ts'
import { sentencesIn } from './prompt-sentences.ts'
import { lineage } from './results.ts'
import type { OptimizationSummary, PatternFound } from './summary.ts'
import type { Change } from './types.ts'

const MAX_DESCRIPTION_LENGTH = 1024
const MAX_TASKS = 5
const MAX_SENTENCES = 8

const plain = (text: string, length = 300): string => escapeMarkdown(oneLine(text, length))
const list = (items: string[]): string => [...new Set(items)].map((item) => `- ${item}`).join('\n')
const under = (lead: string, ...blocks: (string | undefined)[]): string =>
  blocks.some(Boolean) ? sections(lead, ...blocks) : ''

/** A SKILL.md for whoever next edits the prompt: what to keep, what to leave out, and the evidence. */
export function skillText(summary: OptimizationSummary, name: string, title: string): string {
  const { history, patterns, improved, promptFile, failures = [] } = summary
  const inputs = new Map(failures.map(({ task, before }) => [task, before?.input]))
  const tasks = (history[0]?.results ?? []).slice(0, MAX_TASKS).map(({ task }) => inputs.get(task) || task)
  const subject = promptFile ? `the prompt in ${oneLine(promptFile, 200)}` : "this agent's prompt"
  const shows = patterns.map(({ pattern }) => pattern.replaceAll('_', ' ')).join(', ')
  const description = [
    `${improved ? 'Tested rules for' : 'Known failures of'} ${subject}. Use when editing or reviewing that prompt`,
    tasks[0] && `when writing one for requests like "${oneLine(tasks[0], 120)}"`,
    shows && `when the agent shows ${shows}`,
  ]
    .filter(Boolean)
    .join(', or ')

  return `${sections(
    `---
name: ${/^[a-z].*-/.test(name) ? name : JSON.stringify(name)}
description: ${JSON.stringify(oneLine(`${description.replace(/[<>]/g, '')}.`, MAX_DESCRIPTION_LENGTH))}
---`,
    `# ${plain(title)}`,
    evidenceOf(summary),
    '## When to use',
    `Before you change ${escapeMarkdown(subject)}${tasks.length ? ', or write one for tasks like these:' : '.'}`,
    list(tasks.map((task) => plain(task, 200))),
    '## Patterns to avoid',
    list(patterns.map(pitfallOf)) || (!failures.length && 'The run found no failure.'),
    ...failures.map(exampleOf),
    '## Recommended practices',
    practicesOf(summary),
    under('## Edits that were tried', list(editsOf(summary))),
    promptFile && '## After a change',
    promptFile &&
      'An edit makes the recordings stale. `npx vitest run -u` records them again, which calls the model, and `npx tracegate diff` then shows what the agent does differently. One run can pass by luck: if an eval fails, `npx vitest run -- --optimize` tests its fix on repeated runs.',
    '## References',
    list([
      `[${improved ? 'The optimized prompt' : 'The prompt, which nothing beat'}](references/optimized_prompt.txt)`,
      '[Every iteration, with its scores](references/optimization_summary.json)',
      '[The patterns, with quotes](references/patterns_found.json)',
    ]),
  )}\n`
}

function evidenceOf(summary: OptimizationSummary): string {
  const { improved, confirmation, heldOut } = summary
  if (!improved || !confirmation) return escapeMarkdown(describeOutcome(summary))
  const { passRate, runs, gain } = confirmation
  return [
    `On the tasks that needed fixing, the agent passed ${describeRate(passRate.after, runs)} with the practices below, and ${describeRate(passRate.before, runs)} without them.`,
    gain >= 1 && `Its score rose by ${plural(Math.round(gain), 'point')}.`,
    heldOut.length
      ? 'Tasks that were kept from the search did not get worse.'
      : 'No task was kept from the search, so check that they hold on others.',
  ]
    .filter(Boolean)
    .join(' ')
}

const pitfallOf = ({ pattern, severity, count, description }: PatternFound): string =>
  `**${plain(pattern)}** (${severity}, seen ${plural(count, 'time')}). ${plain(description)}`

function exampleOf({ task, check, before, after }: FailureFound): string {
  // An indented block, so that nothing a model or a tool wrote is read as the skill's own words.
  const record = ({ input, calls, answer }: RunInBrief): string =>
    [`user:   ${input}`, ...calls.map((call) => `call:   ${call}`), `answer: ${answer || '(nothing)'}`]
      .map((line) => `    ${line}`)
      .join('\n')
  return sections(
    `The original prompt failed "${plain(task, 120)}"${check ? `: ${plain(check)}` : '.'}`,
    before && record(before),
    after && under('With the new prompt, it passed:', record(after)),
  )
}

function practicesOf(summary: OptimizationSummary): string {
  const { improved, history, confirmation, patterns, original, originals, prompt, prompts } = summary
  if (!improved)
    return (
      under(
        'No change was confirmed, so these are untested:',
        list(patterns.map(({ suggestion }) => plain(suggestion)).filter(Boolean)),
      ) || 'The run confirmed none.'
    )
  const [before, after] = [
    { prompt: original, prompts: originals },
    { prompt, prompts },
  ]
  // Read from the prompts, because a rewriter's account of its changes can be wrong.
  const rules = changedNames(before, after).flatMap((name) => {
    const [old, now] = [textOfPrompt(before, name), textOfPrompt(after, name)]
    const which = Object.keys(prompts ?? {}).length > 1 ? `the ${plain(name, 80)} prompt` : 'the prompt'
    return [
      under(`Leave this out of ${which}, in these words or others:`, sentencesOnlyIn(old, now)),
      under(`Keep this in ${which}:`, sentencesOnlyIn(now, old)),
    ]
  })
  const changes = lineage(history, history[confirmation?.iteration ?? 0]).flatMap(({ changes }) => changes)
  return (
    sections(...rules, under('Why:', list(changes.map(reasonFor)))) ||
    'Start from the optimized prompt below.'
  )
}

function sentencesOnlyIn(prompt: string, other: string): string {
  const shared = new Set(sentencesIn(other).map(({ text }) => text))
  const own = sentencesIn(prompt).filter(({ text }) => !shared.has(text))
  const more = own.length - MAX_SENTENCES
  return list([
    ...own.slice(0, MAX_SENTENCES).map(({ text }) => plain(text, 600)),
    ...(more > 0 ? [`And ${plural(more, 'more sentence')}: see the references.`] : []),
  ])
}

const reasonFor = ({ change, reason }: Change): string =>
  `${plain(change, 120)}${reason && ` (${plain(reason)})`}`

function editsOf({ edits = [] }: OptimizationSummary): string[] {
  return edits.map(
    ({ changes, passed, runs, iteration }) =>
      `${plain(changes.map(({ change }) => change).join('. '), 600)}: ${passed} of ${plural(runs, 'run')} passed${iteration === undefined ? ', and it was not kept' : ''}`,
  )
}
