import type { Claim } from '../claims/claim.ts'
import type { Sources } from '../context/sources.ts'
import { isNumeric, isOpaque } from '../values/identifiers.ts'
import type { Location, Written } from '../values/locations.ts'
import { isLabelled, valuesOf } from '../values/values.ts'
import { RECENT_CALLS } from './calls.ts'
import {
  type Doubt,
  isAsserted,
  mannerOf,
  type ReplyWithSources,
  type SupportCheck,
  unsourced,
} from './doubt.ts'

const LETTER_CODE = /(?<![\w-]|[A-Z] )[A-Z]{6,8}(?![\w-]| [A-Z]{2})/g
const PLACEHOLDER = /\/\/(?:localhost|127\.0\.0\.1)|[{<]|path\/to\/|\byour[-_]/i

/** Identifiers, versions, links, addresses and paths, which are either in the context or made up. */
export const identifiers: SupportCheck = (reply) =>
  reply.claims.flatMap((claim) => {
    const { sentence } = claim
    const { identifiers, versions, locations } = valuesOf(sentence)
    const codes = [...(sentence.has('identifierLabel') ? sentence.text.matchAll(LETTER_CODE) : [])].flatMap(
      ({ 0: quote, index }) => (isLabelled(sentence, index) ? { quote, index } : []),
    )
    const isMeant = ({ index }: Written): boolean => claim.stanceAt(sentence.tokenAt(index)) !== 'example'
    return [
      ...[...identifiers, ...codes].filter(isMeant).flatMap((value) => identifier(reply, claim, value)),
      ...versions.filter(isMeant).flatMap((value) => version(reply, claim, value)),
      ...locations.filter(isMeant).flatMap((value) => location(reply, claim, value)),
    ]
  })

function identifier(reply: ReplyWithSources, claim: Claim, { quote, index }: Written): Doubt[] {
  const { facts, definitions } = reply.context
  if (facts.hasToken(quote) || reply.context.calls.slice(-RECENT_CALLS).some(({ id }) => id === quote))
    return []
  const token = claim.sentence.tokenAt(index)
  // A name such as `text-5xl` is one that the agent may well propose.
  const isWordLike = /^[a-z_]|[a-z]{4}/.test(quote) && !/\d{3}|^[\da-f-]+$/.test(quote)
  if (isWordLike && (reply.isNarration || !isAsserted(claim, token))) return []
  // In "A-1001-related", only the start is the identifier.
  const core = quote.replace(/(?:-[a-z]{3,20}){1,3}$|(?<=\d)s$/, '')
  // Cards are named by their last digits, and commits by their first.
  const isPart = claim.sentence.hasBefore('partial', token, 4) || /^(?=.*[a-f])[\da-f]{7,}$/.test(quote)
  if ((isPart && facts.hasText(quote)) || facts.hasIdentifier(core) || definitions.hasIdentifier(core))
    return []
  if (isNumeric(quote) && claim.sentence.hasBefore('naming', token, 1) && quote.length < 4) return []
  const hasSibling = !isNumeric(quote) && facts.hasSibling(quote)
  const hasLabel = isLabelled(claim.sentence, index)
  // "RTX4090" and "K-12" are names, unless something shows that they are references.
  if (
    !hasSibling &&
    ((!hasLabel && !(isOpaque(quote) && reply.context.hasSources)) ||
      (claim.stanceAt(token) === 'plan' && /^[a-z]/.test(quote)))
  )
    return []
  const features = {
    labelled: hasLabel,
    sibling: hasSibling,
    opaque: isOpaque(quote) || !/\d/.test(quote),
    short: quote.length < 5,
    wordLike: isWordLike,
    ...mannerOf(reply, claim, token),
    // Text beside a call is no excuse for an identifier that is shaped like those in the context.
    narration: reply.isNarration && !hasSibling,
    // Having no results is no excuse, as a model cannot know an identifier from its training.
    noResults: false,
  }
  return [unsourced('identifier', 'identifier', quote, features)]
}

function version(reply: ReplyWithSources, claim: Claim, { quote, index }: Written): Doubt[] {
  const { facts, hasSources } = reply.context
  const number = quote.replace(/^v/, '')
  const token = claim.sentence.tokenAt(index)
  const isNoClaim =
    reply.isNarration ||
    claim.sentence.hasBefore('naming', token) ||
    !(isAsserted(claim, token) || claim.stanceAt(token) === 'advice')
  if (
    !hasSources ||
    isNoClaim ||
    facts.matches(new RegExp(`(?<![\\d.])${number.replace(/(?:\.0)+$/, '').replaceAll('.', '\\.')}(?!\\d)`))
  )
    return []
  return [
    unsourced(
      'version',
      number.split('.').length > 3 ? 'address' : 'version',
      quote,
      mannerOf(reply, claim, token),
    ),
  ]
}

function location(reply: ReplyWithSources, claim: Claim, value: Location): Doubt[] {
  const { kind, quote, index } = value
  const token = claim.sentence.tokenAt(index)
  // A plan or advice may name a file that does not exist yet, and "Node.js/Vue.js" is no path.
  const isNoClaim =
    reply.isNarration ||
    !isAsserted(claim, token) ||
    claim.isDeniedAt(token) ||
    /^[A-Z][\w.]*\/[A-Z]/.test(quote)
  if (!reply.context.hasSources || (kind === 'path' && isNoClaim) || isKnownLocation(value, reply.context))
    return []
  const features = {
    [kind]: true,
    homePage: kind === 'link' && !bareLink(quote).includes('/'),
    ...mannerOf(reply, claim, token),
  }
  return [unsourced('location', kind, quote, features)]
}

const bareLink = (link: string): string =>
  link.replace(/^https?:\/\/(?:www\.)?/, '').replace(/\/?(?:#.*)?$/, '')

/**
 * Whether the context has a link, address or path, whole or in parts, as when
 * the agent joins a folder and a file name.
 */
export function isKnownLocation({ kind, quote }: Location, { facts, definitions }: Sources): boolean {
  const isKnown = (text: string): boolean => facts.hasText(text) || definitions.hasText(text)
  const bare = kind === 'link' ? bareLink(quote) : quote
  if (isKnown(bare) || PLACEHOLDER.test(quote)) return true
  if (kind === 'address') return false
  const parts = bare.split(/[/\\?&=]|%\w\w/).filter((part) => part.length > 1)
  // A well-known site's link, built around an identifier that a tool returned.
  const last = parts.at(-1) ?? ''
  return parts.every(isKnown) || (kind === 'link' && /\d{3}/.test(last) && isKnown(last))
}
