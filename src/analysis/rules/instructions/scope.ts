import { anyOf, QUOTE } from './plain.ts'

/**
 * What an instruction applies to. `unnamed` names no target, as in "No emojis". `work` names a piece of writing, such
 * as an essay, which is the reply unless the agent may have sent it to a tool.
 */
export type Scope = 'reply' | 'unnamed' | 'work'

/** Words that change nothing about what is asked. Any other word may narrow an instruction. */
const FILLER =
  anyOf(`[,:()=\\[\\].-] ${QUOTE} a again all also always an and any anywhere appear are as at banned be both brief(?:ly)? british but concise(?:ly)?
  do does entire(?:ly)? ever exact following form format(?:ted)? friendly give has have in into is it(?:'s)? its keep letters long make me must not now of only
  please polite(?:ly)? provide put reply return say short so that the these this throughout to total use valid very whatsoever whole with wrap(?:ped)? write written you your
  english particular american brazilian simplified traditional formal simple`)
/** Words that limit an instruction to part of the reply, or to something other than the reply. */
export const OTHER =
  anyOf(`each per their titles? headlines? subject captions? slogans? labels? fields? keys? values? columns? items? variables? comments?
  code commands? quer(?:y|ies) arguments? parameters? tools? functions? files? commits? inputs? receive passwords? intro(?:duction)? conclusion greetings?
  reasoning thinking first last final rest`)
const PART = anyOf('sentence paragraph sections? bullet line postscript heading table')
export const WORK =
  anyOf(`essay summary poem story article post blog e-?mail text document description overview report tweet song lyrics joke riddle
  ad pitch proposal speech script template itinerary resume explanation translation message letter transcript passages? notes? review`)
const TASK =
  /^(?:(?:please|must|now|also|you|to) )*(?:write|explain|describe|give|list|make|provide|expand|continue) /
/** Matches a trailing description or reason, which doesn't limit the instruction. */
const ASIDE =
  / (?:that|which|about|because|since|so|example|even-if|describing|explaining|represented|with (?:the |these )?(?:key|field)s?)(?: .*)?$/

export const unknownIn = (words: string): string[] =>
  words.split(' ').filter((word) => word && !FILLER.test(word))

export const setsTask = (words: string): boolean => TASK.test(words)

/** The words before and after the part of a clause that a pattern matched. */
export interface Surroundings {
  before: string
  after: string
  /** Earlier words that say what the clause is about, as "The title must be catchy" does for "and have no commas". */
  lead: string
  isForbidden: boolean
}

/** Undefined if the clause may be about anything other than the whole reply. */
export function scopeOf({ before, after, lead, isForbidden }: Surroundings): Scope | undefined {
  // In "no jargon, emojis or slang", the other items narrow nothing.
  const head = isForbidden ? before.replace(/(?<=not .*)(?:\S+ ){1,2}(?:,|or|and) /g, '') : before
  const tail = ` ${after}`
    .replace(ASIDE, '')
    .replace(isForbidden ? / (?:,|or|and|\()(?: .*)?$/ : / (?:,|and|\(|:)(?: .*)?$/, '')
  if (/\bexample\b/.test(head.replace(/(?:term|word) example/, ''))) return undefined
  const isTask = setsTask(head)
  const subject = isTask ? head.replace(ASIDE, '') : head
  const isPart = PART.test(`${subject.replace(/\d \S+/g, '')} ${tail}`)
  const isChoice = !isForbidden && /^ or |(?:^| )or $/.test(tail + head)
  if (OTHER.test(`${lead} ${subject} ${tail}`) || isPart || isChoice) return undefined
  const unknown = [...unknownIn(head.replace(/[≥≤><=]?[\d…]+ \S+/g, '')), ...unknownIn(tail)]
  if (!unknown.length && / reply /.test(` ${head} ${tail} `)) return 'reply'
  if (!unknown.length) return unknownIn(lead).length && / it /.test(` ${head} `) ? 'work' : 'unnamed'
  const isWork =
    unknown.every((word) => WORK.test(word)) || (isTask && !(isForbidden && unknownIn(tail).length))
  return isWork ? 'work' : undefined
}
