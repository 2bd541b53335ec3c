import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { type OutputFile, outputFile } from '../run/output-file.ts'
import type { Redactor } from '../trace/redact.ts'
import { digest } from '../util/digest.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath, readIfExists } from '../util/files.ts'
import { checkOptions, is } from '../util/options.ts'
import { withLineFeeds } from '../util/text.ts'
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

const SKILL = 'SKILL.md'
const REFERENCES = ['optimization_summary.json', 'optimized_prompt.txt', 'patterns_found.json'].map(
  (name) => `references/${name}`,
)
const SEAL = /\n<!-- Written by tracegate, [^\n]* -->\n$/

/** A result's prompt is not redacted, since the caller uses it. Files written from the result need its redactor. */
export const redactorsOfResults = new WeakMap<OptimizeResult, Redactor>()

/** Writes an Agent Skill from what an optimization found, and returns the path of its SKILL.md. It calls no model. */
export async function generateSkill(options: SkillOptions): Promise<string> {
  checkOptions(
    'generateSkill',
    options,
    { name: is.string, title: is.text, outputDir: is.text, artifactsDir: is.text, result: is.object },
    ['name'],
  )
  const { name, artifactsDir, result } = options
  checkSkillName(name)
  const summary = result ? summarize(result) : onlySummary(artifactsDir)
  const redactor = result && redactorsOfResults.get(result)
  return writeSkill(redactor?.value(summary) ?? summary, options)
}

/** The last line of a SKILL.md: a checksum that shows whether the file or its references were edited. */
const sealOf = (texts: string[]): string =>
  `\n<!-- Written by tracegate, which replaces this skill only while it is unedited: ${digest(JSON.stringify(texts.map(withLineFeeds)))} -->\n`

function isUnedited(files: string[]): boolean {
  const [skill = '', ...references] = files.map((file) => withLineFeeds(readIfExists(file) ?? ''))
  return skill.endsWith(sealOf([skill.replace(SEAL, ''), ...references]))
}

/** A skill's SKILL.md and then its references. Throws if writing them would lose the user's work. */
export async function skillFiles(
  { name, outputDir = 'skills' }: SkillOptions,
  inputs: string[] = [],
): Promise<OutputFile[]> {
  const folder = resolve(outputDir, name)
  const paths = [SKILL, ...REFERENCES].map((path) => join(folder, path))
  const files: OutputFile[] = []
  for (const path of paths)
    files.push(
      await outputFile(path, {
        inputs,
        isOwn: () => !existsSync(join(folder, SKILL)) || isUnedited(paths),
        unlessOwn: 'is part of a skill that may have been written or edited by hand',
        fix: `Choose another name for the skill, or delete ${displayPath(folder)} first.`,
      }),
    )
  return files
}

export async function writeSkill(summary: OptimizationSummary, options: SkillOptions): Promise<string> {
  const { name, outputDir = 'skills' } = options
  const title = options.title ?? name.replaceAll('-', ' ').replace(/^./, (first) => first.toUpperCase())
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`
  const texts = [skillText(summary, name, title), json(summary), promptText(summary), json(summary.patterns)]
  for (const [index, file] of (await skillFiles(options)).entries())
    file.write(texts[index] + (index ? '' : sealOf(texts)))
  return resolve(outputDir, name, SKILL)
}

/** Several prompts are listed one after another, each under its name. */
function promptText({ prompt, prompts = {} }: OptimizationSummary): string {
  const named = Object.entries(prompts).map(([name, text]) => `[${name}]\n${text.trimEnd()}\n`)
  return named.length > 1 ? named.join('\n') : prompt
}

export function onlySummary(artifactsDir: string = DEFAULT_ARTIFACTS_DIR): OptimizationSummary {
  const [summary, ...others] = readSummaries(artifactsDir)
  if (summary && !others.length) return summary
  const shown = displayPath(resolve(artifactsDir))
  throw new TracegateError(
    'input',
    summary
      ? `${shown} has the artifacts of several prompts. Use one of its prompt_N folders instead.`
      : `${shown} has no summary.json. Run --optimize first, or name the folder that holds its artifacts.`,
  )
}
