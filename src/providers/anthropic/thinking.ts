import { asNumber, asObject, type JsonObject, toJson } from '../../util/json.ts'
import type { MayTry, ModelRequest } from '../dialect.ts'
import type { ResolvedModel } from '../model.ts'

const DEFAULT_MAX_TOKENS = 16_000
const MIN_BUDGET = 1024
const DEFAULT_BUDGET = 4096

const CANNOT_THINK = /claude-(?:2|instant|3-(?!7))/
const NEEDS_BUDGET = /claude-(?:3-7|(?:haiku|sonnet|opus)-4(?:-[015])?(?:-\d{8}|@|-v\d|$))/
const ALWAYS_THINKS = /claude-(?:fable|mythos|opus-5-[5-9]\b|sonnet-5-[6-9]\b)/
const THINKS_BETWEEN_TOOLS = /claude-sonnet-5-5\b/
const REJECTION = /thinking|between_tools/i

// Without `display`, newer models return thinking blocks with no text.
const ADAPTIVE = { type: 'adaptive', display: 'summarized' }

interface Thinking {
  thinking?: JsonObject
  /** For `output_config`. */
  effort?: 'low'
}

/** The `max_tokens` to send. It must exceed the thinking budget, so it is raised unless the user set it. */
export function maxTokensFor(
  { thinking, params = {} }: ResolvedModel,
  request: ModelRequest,
  mayTry: MayTry,
): number {
  const budget = asNumber(asObject(params.thinking ?? thinking).budget_tokens ?? thinking)
  const given = request.maxTokens ?? (asNumber(params.max_tokens) || undefined)
  const limit = given ?? DEFAULT_MAX_TOKENS
  const isAgent = request.think
  const fits = isAgent
    ? given !== undefined || limit > budget
    : request.maxTokens === undefined && limit > budget
  if (fits || !budget) return limit
  // The sum may be more than the model can write.
  return budget + (mayTry('room to reply', /max_tokens.*maximum/) ? limit : MIN_BUDGET)
}

/** How an Anthropic request asks for thinking, in the form that this model takes. */
export function thinkingFor(
  { id, thinking }: ResolvedModel,
  { think, messages, maxTokens }: ModelRequest & { maxTokens: number },
  mayTry: MayTry,
): Thinking {
  // After the first message, an error about thinking is about the history, not this setting. /(?!)/ matches nothing.
  const rejection = messages.length === 1 ? REJECTION : /(?!)/
  if (thinking === false) return leastThinking(id, (form) => mayTry(form, rejection))
  if (typeof thinking === 'number') return { thinking: { type: 'enabled', budget_tokens: thinking } }
  if (typeof thinking === 'object') return { thinking: toJson(thinking) as JsonObject }
  const usual = usualThinking(id, maxTokens)
  return thinking || (think && usual && mayTry('thinking', rejection)) ? { thinking: usual } : {}
}

/** The least thinking that a model allows. If the patterns above miss the model, each form is tried in turn. */
function leastThinking(id: string, mayTry: (form: string) => boolean): Thinking {
  if (!ALWAYS_THINKS.test(id)) {
    if (!THINKS_BETWEEN_TOOLS.test(id) && mayTry('disabled')) return { thinking: { type: 'disabled' } }
    if (!isAdaptive(id)) return {}
    if (mayTry('between_tools')) return { thinking: { type: 'between_tools' } }
  }
  return { thinking: ADAPTIVE, effort: 'low' }
}

const isAdaptive = (id: string): boolean =>
  id.includes('claude-') && !CANNOT_THINK.test(id) && !NEEDS_BUDGET.test(id)

function usualThinking(id: string, maxTokens: number): JsonObject | undefined {
  if (CANNOT_THINK.test(id)) return undefined
  if (isAdaptive(id)) return ADAPTIVE
  if (/^minimax-m3/i.test(id)) return { type: 'adaptive' }
  // llama.cpp and Ollama know only this form.
  const budget = Math.max(MIN_BUDGET, Math.min(DEFAULT_BUDGET, Math.floor(maxTokens / 2)))
  return budget < maxTokens ? { type: 'enabled', budget_tokens: budget } : undefined
}
