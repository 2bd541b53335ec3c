import type { AskJudge } from '../analysis/types.ts'
import type { ModelOptions } from '../providers/model.ts'
import type { Flag, FlagValues } from '../util/flags.ts'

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

export async function askJudgeFrom(flags: FlagValues<typeof MODEL_FLAGS>): Promise<AskJudge> {
  const { standaloneEnvironment } = await import('../run/environment.ts')
  const { liveJudge } = await import('../run/standalone.ts')
  return liveJudge(modelFrom(flags), standaloneEnvironment({}))
}
