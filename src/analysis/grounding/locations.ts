import type { ToolCall } from '../../trace/view.ts'
import { effectOf } from '../reading/calls.ts'
import type { Context } from './context.ts'
import { blank, isExample, leadOf, type Unsupported } from './mention.ts'

const MAX_LENGTH = 500
const LINK = /\bhttps?:\/\/[^\s<>"'`\])|*\\\u3000-\u303f\uff00-\uffef]+/g
const ADDRESS = /(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4}/g
const PATH =
  /(?<![\w./~:\\-])(?:[A-Z]:|~|\.{1,2})?[/\\]?(?:[\w.-]{1,80}[/\\]){1,12}[\w.-]{0,80}\w\.[a-z]\w{0,4}\b/g
const PLACEHOLDER = /\/\/(?:localhost|127\.0\.0\.1)|[{<]|path\/to\/|\byour[-_]/i
const ADVICE =
  /\b(?:can|could|should|might|may|would|try|create|add|usually|typically|recommend|suggest)\b|可以|建议|通常|创建/i

/** Links, e-mail addresses and paths. `rest` is the text without them, as their parts are no identifiers. */
export function locationsIn(text: string): { locations: Location[]; rest: string } {
  const locations: Location[] = []
  let rest = text
  const take = (kind: Location['kind'], pattern: RegExp): void => {
    for (const { 0: written, index } of rest.matchAll(pattern)) {
      if (written.length > MAX_LENGTH) continue
      locations.push({ kind, quote: written.replace(/[.,;:!?]{1,4}$/, ''), index })
    }
    rest = blank(rest, pattern)
  }
  if (text.includes('://')) take('link', LINK)
  if (text.includes('@')) take('address', ADDRESS)
  if (/[/\\][\w.-]{1,80}\.[a-z]/.test(rest)) take('path', PATH)
  return { locations, rest }
}

interface Location {
  kind: 'link' | 'address' | 'path'
  quote: string
  index: number
}

const bareLink = (link: string): string =>
  link.replace(/^https?:\/\/(?:www\.)?/, '').replace(/\/?(?:#.*)?$/, '')

/** `parts` if each of its parts is known, as when the agent joins a directory and a file's name. */
function supportOf({ kind, quote }: Location, { facts, definitions }: Context): 'whole' | 'parts' | 'none' {
  const isKnown = (text: string): boolean => facts.hasText(text) || definitions.hasText(text)
  if (isKnown(kind === 'link' ? bareLink(quote) : quote) || PLACEHOLDER.test(quote)) return 'whole'
  if (kind === 'address') return 'none'
  const parts = (kind === 'link' ? bareLink(quote) : quote)
    .split(/[/\\?&=]|%\w\w/)
    .filter((part) => part.length > 1)
  if (parts.every(isKnown)) return 'parts'
  // A well-known site's link, built around an identifier that a tool returned.
  const last = parts.at(-1) ?? ''
  return kind === 'link' && /\d{3}/.test(last) && isKnown(last) ? 'parts' : 'none'
}

export function locationsInReply(text: string, locations: Location[], context: Context): Unsupported[] {
  return locations.flatMap((location): Unsupported[] => {
    const { kind, quote, index } = location
    const lead = leadOf(text, index)
    if (isExample(lead) || supportOf(location, context) !== 'none') return []
    // "Node.js/Vue.js" is no path, and advice may name a file that does not exist yet.
    if (kind === 'path' && (!context.hasResults || ADVICE.test(lead) || /^[A-Z][\w.]*\/[A-Z]/.test(quote)))
      return []
    const isHomePage = kind === 'link' && !bareLink(quote).includes('/')
    return [{ quote, kind, confidence: context.hasTools && !isHomePage ? 0.8 : 0.3 }]
  })
}

/** Trying a likely link or path is exploration. Writing to a made-up address is not. */
export function locationsInCall(
  call: ToolCall,
  value: string,
  locations: Location[],
  context: Context,
): Unsupported[] {
  return locations.flatMap((location): Unsupported[] => {
    const { kind, quote } = location
    const mayBeGuess = kind === 'address' || (call.isError && effectOf(call) !== 'write')
    if (quote !== value || !mayBeGuess || supportOf(location, context) !== 'none') return []
    return [{ quote, kind, confidence: { address: 0.8, link: 0.65, path: 0.4 }[kind] }]
  })
}
