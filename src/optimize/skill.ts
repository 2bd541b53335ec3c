import { join, resolve } from 'node:path'
import { TracegateError } from '../util/errors.ts'
import { displayPath, writeAtomically } from '../util/files.ts'
import { checkOptions, is } from '../util/options.ts'
import { escapeMarkdown, oneLine, plural } from '../util/text.ts'
import { readSummaries } from './artifacts.ts'
import { DEFAULT_ARTIFACTS_DIR } from './options.ts'
import { describeOutcome } from './outcome-text.ts'
import { lineage } from './results.ts'
import { checkSkillName } from './skill-name.ts'
import { type OptimizationSummary, summarize } from './summary.ts'
import type { OptimizeResult } from './types.ts'

const MAX_DESCRIPTION_LENGTH = 1024
const MAX_TASKS = 5

export interface SkillOptions {
  /** Up to 64 lower-case letters, digits and hyphens. It names the skill's folder too. */
  name: string
  title?: string
  /** The skill's folder goes into this one. Defaults to `skills`. */
  outputDir?: string
  /** Where an optimization left its artifacts. Defaults to `.tracegate/optimize`. */
  artifactsDir?: string
  /** What `optimizePrompt` returned, in place of `artifactsDir`. */
  result?: OptimizeResult
}

/** Writes an Agent Skill from what an optimization found, and returns the path of its SKILL.md. It calls no model. */
export async function generateSkill(options: SkillOptions): Promise<string> {
  checkOptions(
    'generateSkill',
    options,
    { name: is.string, title: is.text, outputDir: is.text, artifactsDir: is.text, result: is.object },
    ['name'],
  )
  const { name, outputDir = 'skills', artifactsDir = DEFAULT_ARTIFACTS_DIR, result } = options
  checkSkillName(name)
  return writeSkill(result ? summarize(result) : onlySummary(artifactsDir), { ...options, outputDir })
}

export function writeSkill(
  summary: OptimizationSummary,
  { name, title, outputDir = 'skills' }: SkillOptions,
): string {
  const folder = resolve(outputDir, name)
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`
  writeAtomically(join(folder, 'references/optimization_summary.json'), json(summary))
  writeAtomically(join(folder, 'references/optimized_prompt.txt'), promptText(summary))
  writeAtomically(join(folder, 'references/patterns_found.json'), json(summary.patterns))
  const file = join(folder, 'SKILL.md')
  writeAtomically(
    file,
    skillText(
      summary,
      name,
      title ?? name.replaceAll('-', ' ').replace(/^./, (first) => first.toUpperCase()),
    ),
  )
  return file
}

/** Several prompts stand one after another, each under its name. */
function promptText({ prompt, prompts = {} }: OptimizationSummary): string {
  const named = Object.entries(prompts).map(([name, text]) => `[${name}]\n${text.trimEnd()}\n`)
  return named.length > 1 ? named.join('\n') : prompt
}

function onlySummary(artifactsDir: string): OptimizationSummary {
  const [summary, ...others] = readSummaries(artifactsDir)
  if (summary && !others.length) return summary
  const shown = displayPath(resolve(artifactsDir))
  throw new TracegateError(
    'input',
    summary
      ? `${shown} holds the artifacts of several prompts. Name one of its prompt_N folders.`
      : `${shown} has no summary.json. Run --optimize first, or name the folder that holds its artifacts.`,
  )
}

function skillText(summary: OptimizationSummary, name: string, title: string): string {
  const { history, patterns, improved } = summary
  const plain = (text: string, length = 300): string => escapeMarkdown(oneLine(text, length))
  const list = (items: string[], otherwise: string): string =>
    items.length ? [...new Set(items)].map((item) => `- ${item}`).join('\n') : otherwise
  const tasks = (history[0]?.results ?? []).slice(0, MAX_TASKS).map(({ task }) => task)
  const shows = patterns.length
    ? `, or when an agent shows ${patterns.map(({ pattern }) => pattern.replaceAll('_', ' ')).join(', ')}`
    : ''
  const description = `What optimizing an agent's prompt taught about ${title}. Use when writing or debugging a prompt for tasks like "${oneLine(tasks[0] ?? title, 120)}"${shows}.`

  const confirmed = improved
    ? lineage(history, history[summary.confirmation?.iteration ?? 0]).flatMap(({ changes }) => changes)
    : []
  const practices = [
    ...confirmed.map(({ change, reason }) => `${plain(change)}${reason && ` (${plain(reason)})`}`),
    ...patterns.map(({ suggestion }) => plain(suggestion)),
  ]
  const tried = (summary.edits ?? []).map(
    ({ changes, passed, runs, iteration }) =>
      `${plain(changes.map(({ change }) => change).join('. '), 600)}: ${passed} of ${plural(runs, 'run')} passed${iteration === undefined ? ', and it was not kept' : ''}`,
  )
  const pitfalls = patterns.map(({ pattern, severity, count, description, quotes }) => {
    const example = quotes[0] ? ` For example: "${plain(quotes[0], 120)}"` : ''
    return `**${plain(pattern)}** (${severity}, seen ${plural(count, 'time')}). ${plain(description)}${example}`
  })
  return `---
name: ${/^[a-z].*-/.test(name) ? name : JSON.stringify(name)}
description: ${JSON.stringify(oneLine(description.replace(/[<>]/g, ''), MAX_DESCRIPTION_LENGTH))}
---

# ${plain(title)}

${escapeMarkdown(describeOutcome(summary))}

## When to use

When you write or change the prompt of an agent with tasks like these:

${list(
  tasks.map((task) => plain(task, 200)),
  'The run recorded no task.',
)}

## Patterns to avoid

${list(pitfalls, 'The run found no failure pattern.')}

## Recommended practices

${list(practices, improved ? 'Start from the optimized prompt below.' : 'The run confirmed none.')}
${tried.length ? `\n## Edits that were tried\n\n${list(tried, '')}\n` : ''}
## References

- [${improved ? 'The optimized prompt' : 'The prompt, which no rewrite beat'}](references/optimized_prompt.txt)
- [Every iteration, with its scores](references/optimization_summary.json)
- [The patterns, with quotes](references/patterns_found.json)
`
}
