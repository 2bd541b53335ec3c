import { join } from 'node:path'
import type { JudgeSettings } from '../calibrate/verdicts.ts'
import { DEFAULT_CALLS, DEFAULT_CONCURRENCY } from '../gateway/limits.ts'
import type { ModelOptions } from '../providers/model.ts'
import { cacheFolder } from '../report/run/last-run.ts'
import type { Flag, FlagValues } from '../util/flags.ts'
import { is } from '../util/options.ts'
import { warn } from './output.ts'

export const MODEL_FLAGS = {
  model: { value: 'ID', help: 'The model (default: $TRACEGATE_MODEL)' },
  'base-url': { value: 'URL', help: 'Its endpoint (default: $ANTHROPIC_BASE_URL or $OPENAI_BASE_URL)' },
  api: { value: 'API', help: "The endpoint's API: anthropic (default), openai or openai-responses" },
} as const satisfies Record<string, Flag>

export const MAX_CALLS = {
  value: 'N',
  number: is.nonNegative,
  help: `Limit model calls (default: budget.calls, or ${DEFAULT_CALLS})`,
} as const satisfies Flag

export function modelFrom(flags: FlagValues<typeof MODEL_FLAGS>): ModelOptions {
  return { id: flags.model, baseURL: flags['base-url'], api: flags.api as ModelOptions['api'] }
}

export const JUDGE_FLAGS = {
  'max-calls': { ...MAX_CALLS, help: `Limit calls to the judge (default: ${DEFAULT_CALLS})` },
  concurrency: {
    value: 'N',
    number: is.count,
    help: `Judge N traces at once (default: ${DEFAULT_CONCURRENCY})`,
  },
} as const satisfies Record<string, Flag>

export function judgeFrom(flags: FlagValues<typeof MODEL_FLAGS & typeof JUDGE_FLAGS>): JudgeSettings {
  return {
    model: modelFrom(flags),
    maxCalls: flags['max-calls'] ?? DEFAULT_CALLS,
    concurrency: flags.concurrency ?? DEFAULT_CONCURRENCY,
    cache: join(cacheFolder(process.cwd()), 'verdicts'),
    announce: warn,
  }
}
