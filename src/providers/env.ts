export type Env = Record<string, string | undefined>

/** Takes the place of an unset key, so that clients built at import time load and can replay. */
export const PLACEHOLDER_KEY = 'tracegate-replay-only'

/** The answer to an OAuth grant that is never sent. */
export const PLACEHOLDER_TOKEN = { access_token: PLACEHOLDER_KEY, token_type: 'Bearer', expires_in: 3600 }

export function realValue(value: string | undefined): string | undefined {
  return value === PLACEHOLDER_KEY ? undefined : value?.trim() || undefined
}

// Google's SDK reads the first two, LangChain the second, and the AI SDK the third.
export const GEMINI_KEYS = ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY']
