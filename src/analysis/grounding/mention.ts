const EXAMPLE =
  /(?:\be\.g\b|\bexample|\bfor instance|\bsuch as\b|\b(?:(?<!^it |^this )looks?|something|formatted) like\b|\(like\b|\blike ["'`]?$|\bformat\b|\bplaceholder|\bsample\b|\bsuppose\b|\bhypothetical|例如|比如|示例|格式|假设)[^\n]*$/i
const LEAD_LENGTH = 80

/** Something in a reply or a call that the context does not support. */
export interface Unsupported {
  quote: string
  kind: 'identifier' | 'link' | 'address' | 'path' | 'date' | 'figure' | 'result'
  confidence: number
}

/** The words before a position, back to the start of their sentence. */
export function leadOf(text: string, index: number): string {
  const lead = text.slice(Math.max(0, index - LEAD_LENGTH), index)
  return lead.split(/(?<!\be\.g|\bi\.e)[.!?] |[\n。！？]/).at(-1) ?? ''
}

export const isExample = (lead: string): boolean => EXAMPLE.test(lead)

/** Replaces each match with as many spaces, so that later patterns pass over it and positions hold. */
export function blank(text: string, pattern: RegExp): string {
  return text.replace(pattern, (match) => ' '.repeat(match.length))
}

/** Code in a reply is the agent's own work, and full of names and numbers that it may choose. */
export function withoutCode(text: string): string {
  const isCode = (part: string, index: number): boolean => index % 2 === 1 && !part.startsWith('json')
  return text
    .split('```')
    .map((part, index) => (isCode(part, index) ? ' '.repeat(part.length) : part))
    .join('   ')
}
