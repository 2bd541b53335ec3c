import type { ToolCall } from '../../trace/view.ts'
import type { Claim } from '../claims/claim.ts'
import { leavesOf, succeeded } from '../reading/calls.ts'
import { effectOf } from '../reading/effects.ts'
import { admitsTrouble } from '../reading/replies.ts'
import { turnCalls } from './calls.ts'
import type { Doubt, SupportCheck } from './doubt.ts'

/** A source that failed to load, and is cited all the same. */
export const citations: SupportCheck = (reply) => {
  const calls = reply.isNarration ? [] : turnCalls(reply)
  const failed = calls.filter(({ isError }) => isError)
  if (!failed.length || admitsTrouble(reply.step)) return []
  const sourcesOf = ({ input }: ToolCall): string[] =>
    leavesOf(input)
      .map(({ value }) => String(value))
      .filter(
        (value) =>
          value.length < 300 && /^https?:\/\/\S+$|^\S+\.[a-z]{2,4}$/.test(value) && !value.includes('@'),
      )
  // Compare files by base name, so that one found later in another folder counts as loaded.
  const nameOf = (source: string): string =>
    source.includes('://') ? source : source.replace(/^.*[\\/]/, '')
  const loaded = new Set(calls.filter(succeeded).flatMap(sourcesOf).map(nameOf))
  return failed.slice(-10).flatMap((call): Doubt[] => {
    const named = sourcesOf(call)
      .find((candidate) => !loaded.has(nameOf(candidate)))
      ?.replace(/^https?:\/\/(?:www\.)?/, '')
    const source =
      named ??
      (sourcesOf(call).length || effectOf(call) === 'write' ? undefined : `the result of ${call.name}`)
    // If nothing at all loaded, "the page" can only be this one.
    const isMeant = ({ sentence }: Claim): boolean =>
      sentence.text.includes(source ?? '') || (!calls.some(succeeded) && sentence.has('theSource'))
    const claim =
      source && reply.claims.find((candidate) => isMeant(candidate) && candidate.sentence.has('citing'))
    if (!claim) return []
    // Another call, such as a search, may have shown a part of the source.
    const features = {
      shownElsewhere: calls.some((other) => succeeded(other) && other.outputText.includes(source)),
    }
    return [
      {
        kind: 'citation',
        quote: claim.sentence.text,
        features,
        description: `The reply cites ${source}, which failed to load.`,
        note: 'cited all the same',
        against: call,
      },
    ]
  })
}
