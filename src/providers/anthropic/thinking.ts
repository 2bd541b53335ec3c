import { type JsonObject, toJson } from '../../util/json.ts'
import type { ResolvedModel } from '../model.ts'

const MIN_BUDGET = 1024
const DEFAULT_BUDGET = 4096

const CANNOT_THINK = /claude-(?:2|instant|3-(?!7))/
const NEEDS_BUDGET = /claude-(?:3-7|(?:haiku|sonnet|opus)-4(?:-[015])?(?:-\d{8}|@|-v\d|$))/

/** The `thinking` field of an Anthropic request, in the form that this model takes. */
export function thinkingFor({ id, thinking }: ResolvedModel, maxTokens: number): JsonObject | undefined {
  if (thinking === false) return { type: 'disabled' }
  if (typeof thinking === 'number') return { type: 'enabled', budget_tokens: thinking }
  if (typeof thinking === 'object') return toJson(thinking) as JsonObject

  if (CANNOT_THINK.test(id)) return undefined
  // Without `display`, newer models return thinking blocks with no text.
  if (id.includes('claude-') && !NEEDS_BUDGET.test(id)) return { type: 'adaptive', display: 'summarized' }
  if (/^minimax-m3/i.test(id)) return { type: 'adaptive' }
  // llama.cpp and Ollama know only this form.
  const budget = Math.max(MIN_BUDGET, Math.min(DEFAULT_BUDGET, Math.floor(maxTokens / 2)))
  return budget < maxTokens ? { type: 'enabled', budget_tokens: budget } : undefined
}
