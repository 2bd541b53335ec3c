import { join } from 'node:path'
import type { JudgeSettings } from '../calibrate/verdicts.ts'
import { DEFAULT_CALLS, DEFAULT_CONCURRENCY } from '../gateway/limits.ts'
import type { ModelOptions } from '../providers/model.ts'
import { cacheFolder } from '../report/run/last-run.ts'
import type { Flag, FlagValues } from '../util/flags.ts'
import { is } from '../util/options.ts'
import { printable } from '../util/text.ts'
import { checkedNumber } from './command.ts'
import { warn } from './output.ts'

export const MODEL_FLAGS = {
  model: { value: 'ID', help: 'The model (TRACEGATE_MODEL)' },
  'base-url': { value: 'URL', help: 'Its endpoint (ANTHROPIC_BASE_URL or OPENAI_BASE_URL)' },
  api: {
    value: 'API',
    help: 'What the endpoint speaks: anthropic (the default), openai or openai-responses',
  },
} as const satisfies Record<string, Flag>

export function modelFrom(flags: FlagValues<typeof MODEL_FLAGS>): ModelOptions {
  return { id: flags.model, baseURL: flags['base-url'], api: flags.api as ModelOptions['api'] }
}

export const JUDGE_FLAGS = {
  'max-calls': { value: 'N', help: `The most calls to the judge (${DEFAULT_CALLS})` },
  concurrency: { value: 'N', help: `How many traces are judged at once (${DEFAULT_CONCURRENCY})` },
} as const satisfies Record<string, Flag>

export function judgeFrom(flags: FlagValues<typeof MODEL_FLAGS & typeof JUDGE_FLAGS>): JudgeSettings {
  return {
    model: modelFrom(flags),
    maxCalls: checkedNumber('max-calls', flags['max-calls'], is.nonNegative) ?? DEFAULT_CALLS,
    concurrency: checkedNumber('concurrency', flags.concurrency, is.count) ?? DEFAULT_CONCURRENCY,
    cache: join(cacheFolder(process.cwd()), 'verdicts'),
    announce: (text) => warn(printable(text)),
  }
}
