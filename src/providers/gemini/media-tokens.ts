import type { TokenUsage } from '../../trace/events.ts'
import { asNumber, asObjects, asString, type Json } from '../../util/json.ts'

/** Reads the counts by modality, which both of Gemini's APIs give as lists. */
export function mediaTokens(input: Json | undefined, output: Json | undefined): Partial<TokenUsage> {
  const count = (list: Json | undefined, kind: RegExp): number | undefined =>
    asObjects(list)
      .filter(({ modality }) => kind.test(asString(modality)))
      .reduce((sum, { tokenCount, tokens }) => sum + asNumber(tokenCount ?? tokens), 0) || undefined
  return {
    inputAudioTokens: count(input, /audio/i),
    inputImageTokens: count(input, /image|video/i),
    outputAudioTokens: count(output, /audio/i),
    outputImageTokens: count(output, /image|video/i),
  }
}
