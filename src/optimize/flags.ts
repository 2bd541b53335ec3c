import type { Budget } from '../gateway/limits.ts'
import { type Flag, type FlagValues, numberFlag } from '../util/flags.ts'
import { checkOptimizeSettings, type OptimizeSettings, withoutUndefined } from './options.ts'
import { checkSkillName } from './skill-name.ts'

export const OPTIMIZE_FLAGS = {
  'dry-run': { help: 'Show the diff and write nothing' },
  'max-iterations': { value: 'N', help: 'The most rewrites to try (5)' },
  'min-score-threshold': { value: 'N', help: 'Stop at this mean score, with every test passing (75)' },
  'convergence-threshold': { value: 'N', help: 'Stop when rewrites move the score by less (3)' },
  'regression-threshold': { value: 'N', help: 'Stop when two rewrites in a row lose more (8)' },
  'no-use-best-prompt': { help: 'Confirm the last rewrite, not the best' },
  'no-small-edits': { help: 'Go straight to the rewriter' },
  'max-prompt-growth': { value: 'N', help: 'How many times its length the prompt may grow to (5)' },
  'max-evaluations': { value: 'N', help: 'The most runs of a task, in all' },
  'max-calls': { value: 'N', help: 'The most model calls, in place of budget.calls (500)' },
  seed: { value: 'N', help: 'Decides the held-out tasks and the choice of parents (1)' },
  'artifacts-dir': { value: 'DIR', help: 'Where the artifacts go (.tracegate/optimize)' },
  'no-save-artifacts': { help: 'Keep no artifacts' },
  'generate-skill': { help: 'Write an Agent Skill from what the run found' },
  'skill-name': { value: 'NAME', help: "The skill's name (by default, after the prompt file)" },
  'skills-dir': { value: 'DIR', help: 'Where the skill goes (skills)' },
} as const satisfies Record<string, Flag>

/** What the user asked `--optimize` to do. */
export interface OptimizeRequest {
  settings: OptimizeSettings
  budget: Budget
  dryRun: boolean
  skill?: { name?: string; outputDir?: string }
}

/** Flags replace the `configured` settings. */
export function requestFromFlags(
  flags: FlagValues<typeof OPTIMIZE_FLAGS>,
  configured: OptimizeSettings = {},
): OptimizeRequest {
  const number = (name: keyof typeof flags): number | undefined =>
    numberFlag(name, flags[name] as string | undefined)
  const settings: OptimizeSettings = withoutUndefined({
    maxIterations: number('max-iterations'),
    minScoreThreshold: number('min-score-threshold'),
    convergenceThreshold: number('convergence-threshold'),
    regressionThreshold: number('regression-threshold'),
    useBestPrompt: flags['no-use-best-prompt'] && false,
    smallEdits: flags['no-small-edits'] && false,
    maxPromptGrowth: number('max-prompt-growth'),
    maxEvaluations: number('max-evaluations'),
    seed: number('seed'),
    artifactsDir: flags['artifacts-dir'],
    saveArtifacts: flags['no-save-artifacts'] && false,
  })
  checkOptimizeSettings('--optimize', settings)
  const { 'skill-name': name, 'skills-dir': outputDir } = flags
  if (name !== undefined) checkSkillName(name)
  return {
    settings: { ...configured, ...settings },
    budget: withoutUndefined({ calls: number('max-calls') }),
    dryRun: flags['dry-run'] ?? false,
    skill: flags['generate-skill'] || name ? { name, outputDir } : undefined,
  }
}
