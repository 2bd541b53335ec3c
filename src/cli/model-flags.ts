import type { AskJudge } from '../analysis/types.ts'
import { standaloneContext } from '../capture/context.ts'
import { liveJudge } from '../capture/standalone.ts'
import type { ModelOptions } from '../model/options.ts'
import type { Flag, FlagValues } from '../util/flags.ts'

export const MODEL_FLAGS = {
  model: { value: 'ID', help: 'The model (TRACEGATE_MODEL)' },
  'base-url': { value: 'URL', help: 'Its endpoint (ANTHROPIC_BASE_URL or OPENAI_BASE_URL)' },
  api: { value: 'API', help: 'What the endpoint speaks: anthropic (the default) or openai' },
} as const satisfies Record<string, Flag>

export function modelFrom(flags: FlagValues<typeof MODEL_FLAGS>): ModelOptions {
  return { id: flags.model, baseURL: flags['base-url'], api: flags.api as ModelOptions['api'] }
}

export function askJudgeFrom(flags: FlagValues<typeof MODEL_FLAGS>): AskJudge {
  return liveJudge(modelFrom(flags), standaloneContext({}))
}
