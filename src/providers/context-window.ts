// The price list is large, so import this file only where a model is about to be called.
import { calcPrice } from '@pydantic/genai-prices'
import type { ResolvedModel } from './model.ts'
import { isOllamaModel, listingOf } from './price-list.ts'
import { isLoopback } from './provider-error.ts'

/** Every current Claude model takes at least this many tokens, and the list lags behind new ones. */
const LEAST_OF_CLAUDE = 200_000

/** How many tokens a model takes in one request, if that is known. */
export function contextWindowOf({ id, baseURL, contextWindow }: ResolvedModel): number | undefined {
  // A local server sets a limit of its own, and Ollama cuts a longer request short without saying so.
  if (contextWindow || isLoopback(baseURL) || isOllamaModel(id)) return contextWindow
  const listing = listingOf(id)
  const listed = calcPrice({}, listing.id, { providerId: listing.providerId })?.model.context_window
  return listed ?? (id.includes('claude-') ? LEAST_OF_CLAUDE : undefined)
}
