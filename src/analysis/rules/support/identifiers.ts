import type { Claim } from '../claims/claim.ts'
import type { Sources } from '../context/sources.ts'
import { isNumeric, isOpaque } from '../values/identifiers.ts'
import { type Location, type Written, writtenIn } from '../values/locations.ts'
import { isLabelled, valuesOf } from '../values/values.ts'
import { type Doubt, type ReplyWithSources, unsourced } from './doubt.ts'

const LETTER_CODE = /(?<![\w-]|[A-Z] )[A-Z]{6,8}(?![\w-]| [A-Z]{2})/g
const PLACEHOLDER = /\/\/(?:localhost|127\.0\.0\.1)|[{<…]|\.{3}|path\/to\/|\byour[-_]/i

/** Identifiers, versions, links, addresses and paths, which are either in a source or made up. */
export function* identifiers(reply: ReplyWithSources): Iterable<Doubt> {
  const { sources, isNarration } = reply
  for (const claim of reply.claims) {
    const { sentence } = claim
    const { identifiers, versions, locations, redacted } = valuesOf(sentence)
    const codes = sentence.has('identifierLabel') ? writtenIn(sentence.text, LETTER_CODE) : []
    const isMeant = ({ index }: Written): boolean => claim.stanceAt(sentence.tokenAt(index)) !== 'example'
    // Each redacted value has its own placeholder, so an invented one shows too.
    for (const { quote } of sources.hasSources ? redacted : [])
      if (!sources.hasWord(quote)) yield unsourced('unsupported', 'redacted value', quote)
    for (const value of [...identifiers, ...codes.filter(({ index }) => isLabelled(sentence, index))])
      if (isMeant(value)) yield* identifier(reply, claim, value)
    for (const { quote, index } of sources.hasSources && !isNarration ? versions : []) {
      const [number, token] = [quote.replace(/^v|(?:\.0)+$/g, ''), sentence.tokenAt(index)]
      if (claim.assertsAt(token) && !sentence.hasBefore('naming', token) && !sources.hasIdentifier(number))
        yield unsourced('unsupported', number.split('.').length > 3 ? 'address' : 'version', quote)
    }
    for (const value of locations) if (isMeant(value)) yield* location(reply, claim, value)
  }
}

function identifier({ sources, isNarration }: ReplyWithSources, claim: Claim, written: Written): Doubt[] {
  const { sentence } = claim
  const { quote, index } = written
  // In "A-1001-related", only the start is the identifier.
  const core = quote.replace(/(?:-[a-z]{3,20}){1,3}$|(?<=\d)s$/, '')
  if (sources.hasIdentifier(core) || sources.isDefined(core)) return []
  const token = sentence.tokenAt(index)
  // The agent may have chosen a name such as `text-5xl` or `scores_2506` itself.
  const isWordLike = /^[a-z_]|[a-z]{4}/.test(quote) && !/\d{6}|\d[a-z]+\d|^[\da-f-]+$/.test(quote)
  const isProposed = isNarration || !claim.assertsAt(token)
  // Cards are named by their last digits, and commits by their first.
  const isPart = sentence.hasBefore('partial', token, 4) || /^(?=.*[a-f])[\da-f]{7,}$/.test(quote)
  if ((isWordLike && isProposed) || (isPart && sources.hasText(quote))) return []
  const isNamed = sentence.hasBefore('naming', token, 1) && quote.length < 4
  if (isNumeric(quote) && (isNamed || sources.numbers().has(Number(quote)))) return []
  // "K-12" and "i5-13600K" may be names of products, unless something shows that they are references.
  const isReference = isLabelled(sentence, index) || (!isNumeric(quote) && sources.hasSibling(quote))
  const isCode = isOpaque(quote) && sources.hasSources && !isNarration && !isWordLike
  if (!(isReference || isCode) || sources.wasTold('inventsValues')) return []
  const isClear = isReference ? quote.length > 3 : /(?:\d[ .)-]{0,2}){7}|\d{6}|^\w{8}|[\da-f]{8}/.test(quote)
  return [unsourced(isClear ? 'unsupported' : 'lead', 'identifier', quote)]
}

function location({ sources, isNarration }: ReplyWithSources, claim: Claim, value: Location): Doubt[] {
  const { kind, quote, index } = value
  const token = claim.sentence.tokenAt(index)
  // A plan or advice may name a file that does not exist yet, and "Node.js/Vue.js" is no path.
  const isNoPath =
    isNarration || !claim.assertsAt(token) || claim.isDeniedAt(token) || /^[A-Z][\w.]*\/[A-Z]/.test(quote)
  if (!sources.hasSources || (kind === 'path' && isNoPath) || isKnownLocation(value, sources)) return []
  // Models know the home pages of well-known sites, and the files of well-known projects.
  const mayBeKnown = {
    link: !bareLink(quote).includes('/'),
    path: sources.hasText(quote.replace(/[^/\\]*$/, '')),
    address: sources.wasTold('inventsValues'),
  }
  return [unsourced(mayBeKnown[kind] ? 'lead' : 'unsupported', kind, quote)]
}

const bareLink = (link: string): string =>
  link.replace(/^https?:\/\/(?:www\.)?/, '').replace(/\/?(?:#.*)?$/, '')

/** Whether the sources have a link, address or path, whole or in parts, as with a folder and a file name. */
export function isKnownLocation({ kind, quote }: Location, sources: Sources): boolean {
  const isKnown = (text: string): boolean => sources.hasText(text)
  const bare = kind === 'link' ? bareLink(quote) : quote
  if (isKnown(bare) || PLACEHOLDER.test(quote)) return true
  if (kind === 'address') return false
  const [host = '', ...rest] = bare.split(/[/\\?&=]|%\w\w/).filter((part) => part.length > 1)
  if (isKnown(host)) return rest.every(isKnown)
  // A well-known site's link, built around an identifier that a tool returned.
  return (
    kind === 'link' &&
    rest.some((part) => /^(?=.*\d).{8}|^\d{3}/.test(part) && sources.hasIdentifier(part)) &&
    rest.every((part) => !/\d{3}/.test(part) || isKnown(part))
  )
}
