import { type Env, GEMINI_KEYS } from '../../providers/env.ts'
import { readEnvFiles } from '../../providers/env-files.ts'
import { GEMINI_URL, type ModelOptions } from '../../providers/model.ts'
import { TracegateError } from '../../util/errors.ts'

type ChosenModel = ModelOptions & { id: string }

interface Vendor {
  model: ChosenModel
  ids: RegExp
  keys: string[]
  /** Matches the names of its packages and its variables. */
  names: RegExp
}

const ANTHROPIC: Vendor = {
  model: { id: 'claude-sonnet-5-5' },
  ids: /^claude/,
  keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_BASE_URL'],
  names: /anthropic/i,
}

const VENDORS: Vendor[] = [
  ANTHROPIC,
  {
    model: { id: 'gpt-5.6', api: 'openai-responses' },
    ids: /^(?:gpt-(?!oss)|o\d)/,
    keys: ['OPENAI_API_KEY'],
    names: /^(?:OPENAI_|@openai\/)|(?:^|\/)openai$/,
  },
  {
    model: { id: 'gemini-3.5-flash', api: 'openai', baseURL: GEMINI_URL },
    ids: /^gemini/,
    keys: GEMINI_KEYS,
    names: /^GEMINI_|google.(?:genai|generative.ai|adk)|^@ai-sdk\/google$/i,
  },
]

/** The model that the flags name, or else one from the vendor that the project already uses. */
export function chooseModel(given: ModelOptions, packages: string[], env: Env): ChosenModel {
  const id = given.id ?? env.TRACEGATE_MODEL
  if (!id && given.api?.startsWith('openai'))
    throw new TracegateError('config', `--api ${given.api} needs the name of a model: add --model ID.`)
  // A gateway may serve any vendor's model through Anthropic's API.
  if (given.api || given.baseURL || (id && env.ANTHROPIC_BASE_URL))
    return { ...given, id: id ?? ANTHROPIC.model.id }

  const names = [...packages, ...Object.keys(readEnvFiles(process.cwd()))]
  const used = VENDORS.filter((vendor) => names.some((name) => vendor.names.test(name)))
  const hasKey = ({ keys }: Vendor): boolean => keys.some((key) => env[key])
  const vendor = id
    ? VENDORS.find(({ ids }) => ids.test(id))
    : (used.find(hasKey) ?? used[0] ?? VENDORS.find(hasKey))
  const { model } = vendor ?? ANTHROPIC
  // Few servers but OpenAI's own have the Responses API.
  const api = model.api === 'openai-responses' && env.OPENAI_BASE_URL ? 'openai' : model.api
  return { ...model, id: id ?? model.id, api }
}
