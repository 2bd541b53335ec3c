import type { Budget } from '../gateway/limits.ts'
import type { Flag, FlagValues } from '../util/flags.ts'
import { is } from '../util/options.ts'
import {
  checkOptimizeSettings,
  DEFAULT_ARTIFACTS_DIR,
  DEFAULTS,
  type OptimizeSettings,
  SETTINGS_RULES,
  withoutUndefined,
} from './options.ts'
import { checkSkillName } from './skill-name.ts'

const numeric = (setting: keyof typeof DEFAULTS, help: string) =>
  ({ value: 'N', number: SETTINGS_RULES[setting], help: `${help} (default: ${DEFAULTS[setting]})` }) as const

/** A flag that is named after a setting sets it. With `no-`, it turns that setting off. */
export const OPTIMIZE_FLAGS = {
  'dry-run': { help: 'Show the diff and write nothing. It still calls the model' },
  'max-calls': {
    value: 'N',
    number: is.nonNegative,
    help: 'Limit model calls (default: budget.calls, or 500)',
  },
  'max-iterations': numeric('maxIterations', 'Try at most N rewrites'),
  'max-evaluations': { value: 'N', number: is.count, help: 'Run tasks at most N times in total' },
  'min-score-threshold': numeric('minScoreThreshold', 'Stop when all tests pass with this mean score'),
  'convergence-threshold': numeric('convergenceThreshold', 'Stop when two rewrites move the score by less'),
  'regression-threshold': numeric('regressionThreshold', 'Stop when two rewrites lose more points'),
  'max-prompt-growth': numeric('maxPromptGrowth', 'Let the prompt grow to N times its length'),
  seed: numeric('seed', 'Seed for the random choices'),
  'no-use-best-prompt': { help: 'Confirm the last rewrite instead of the best' },
  'no-small-edits': { help: 'Skip the edits that need no model' },
  'artifacts-dir': { value: 'DIR', help: `Save the results here (default: ${DEFAULT_ARTIFACTS_DIR})` },
  'no-save-artifacts': { help: 'Do not save the results' },
  'generate-skill': { help: 'Write an Agent Skill from the results' },
  'skill-name': { value: 'NAME', help: 'Name the skill (default: after the prompt file)' },
  'skills-dir': { value: 'DIR', help: 'Write the skill here (default: skills)' },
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
  const settings: OptimizeSettings = Object.fromEntries(
    Object.entries(flags).flatMap(([flag, value]) => {
      const name = flag.replace(/^no-/, '').replace(/-(.)/g, (_, letter) => letter.toUpperCase())
      return flag in OPTIMIZE_FLAGS && name in SETTINGS_RULES
        ? [[name, !flag.startsWith('no-') && value]]
        : []
    }),
  )
  checkOptimizeSettings('--optimize', settings)
  const { 'skill-name': name, 'skills-dir': outputDir } = flags
  if (name !== undefined) checkSkillName(name)
  return {
    settings: { ...configured, ...settings },
    budget: withoutUndefined({ calls: flags['max-calls'] }),
    dryRun: flags['dry-run'] ?? false,
    skill: flags['generate-skill'] || name ? { name, outputDir } : undefined,
  }
}
