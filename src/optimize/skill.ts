import { join, resolve } from 'node:path'
import type { Redactor } from '../trace/redact.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath, writeAtomically } from '../util/files.ts'
import { checkOptions, is } from '../util/options.ts'
import { readSummaries } from './artifacts.ts'
import { DEFAULT_ARTIFACTS_DIR } from './options.ts'
import { checkSkillName } from './skill-name.ts'
import { skillText } from './skill-text.ts'
import { type OptimizationSummary, summarize } from './summary.ts'
import type { OptimizeResult } from './types.ts'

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

/** A result holds its prompt as it is, for the caller to use. What is written from it must hide the secrets. */
export const redactorsOfResults = new WeakMap<OptimizeResult, Redactor>()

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
  const summary = result ? summarize(result) : onlySummary(artifactsDir)
  const redactor = result && redactorsOfResults.get(result)
  return writeSkill(redactor?.value(summary) ?? summary, { ...options, outputDir })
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
