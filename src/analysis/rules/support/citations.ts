import type { ToolCall } from '../../../trace/view.ts'
import type { Claim } from '../claims/claim.ts'
import { leavesOf, succeeded } from '../reading/calls.ts'
import { admitsTrouble } from '../reading/replies.ts'
import type { Doubt, SupportCheck } from './doubt.ts'

/** The pages and files that a call names. A file goes by its base name, as it may turn up in another folder. */
const documentsOf = ({ input }: ToolCall): string[] =>
  leavesOf(input).flatMap(
    ({ value }) =>
      /^https?:\/\/(?:www\.)?(\S{1,300})$|^(?:\S{0,300}[\\/])?([^\s@]{1,99}\.[a-z]{2,4})$/
        .exec(String(value))
        ?.slice(1)
        .find(Boolean) ?? [],
  )

/** Finds a citation of a page or file that failed to load. */
export const citations: SupportCheck = ({ sources: { turnCalls }, step, claims }) => {
  const call = turnCalls.findLast(({ isError }) => isError)
  if (!call || admitsTrouble(step)) return []
  const loaded = turnCalls.filter(succeeded)
  const [missing] = documentsOf(call).filter(
    (name) => !loaded.some((other) => documentsOf(other).includes(name)),
  )
  // If nothing at all loaded, "the page" can only be this one.
  const isMeant = ({ sentence }: Claim): boolean =>
    Boolean(missing && sentence.text.includes(missing)) || (!loaded.length && sentence.has('theSource'))
  const claim = claims.find((other) => other.sentence.has('citing') && isMeant(other))
  if (!claim) return []
  const source = missing ?? `the result of ${call.name}`
  const doubt: Doubt = {
    // Another call, such as a search, may have shown a part of it.
    kind: loaded.some(({ outputText }) => outputText.includes(source)) ? 'lead' : 'unsupported',
    quote: claim.sentence.text,
    description: `The reply cites ${source}, which failed to load.`,
    note: 'cited all the same',
    suggestion:
      'Tell the agent to cite only sources that it has read, and to name those that failed to load.',
    against: call,
  }
  return [doubt]
}
