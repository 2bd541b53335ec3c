import type { Count } from './measures.ts'
import type { Surroundings } from './scope.ts'
import type { OwnSentence } from './sentences.ts'

/** What is wrong with a reply. */
export interface Problem {
  note: string
  /** The default is the reply. */
  quote?: string
  /** True if a reasonable reading of the instruction would allow the reply. */
  isDoubtful?: boolean
  /** The reply lacks content, which a clarifying question or a refusal cannot be expected to have. */
  isLack?: boolean
}

/** What one clause of an instruction requires of a reply. */
export interface Requirement {
  /** A later instruction on the same topic overrides this one. */
  topic: string
  /** Checks a reply to `request`. Absent when there is nothing to check, as in "use emojis". */
  faultIn?: (text: string, request: string) => Problem | undefined | false
  /** One reply in a conversation can satisfy it. */
  isMetOnce?: boolean
  /** If the agent has tools, it may be about their input, unless the clause names the reply. */
  suitsTools?: boolean
}

/** A kind of instruction: the words that ask for it, and what they require. */
export type Kind = [
  /** `pattern` is tried only on sentences with one of these words, so most patterns are never compiled. */
  cues: string[],
  pattern: string,
  read: (groups: (string | undefined)[], clause: Surroundings & { sentence: OwnSentence }) => Requirement[],
]

/** A count as `plainOf` writes it, such as `≤3` or `3…5`. */
export const ALLOWED = '([≥≤><=~]?\\d+(?:…\\d+)?)'

/** Makes a check of a count. It fails only if even the most favourable way to count is outside what is allowed. */
export function countCheck(
  allowed: string,
  isForbidden: boolean,
  name: string,
  count: (text: string) => Count,
  slack = 0,
): Requirement['faultIn'] {
  const [, written = '', first, last = first] = /(\D?)(\d+)(?:…(\d+))?/.exec(allowed) ?? []
  const [from, to] = [Number(first), Number(last)]
  // "Never more than 3" is at most 3.
  const sign = isForbidden ? { '>': '≤', '<': '≥', '≥': '<' }[written] : written
  if (sign === undefined) return undefined
  const ranges: Record<string, Count> = {
    '≥': [from, Infinity],
    '>': [from + 1, Infinity],
    '≤': [0, to],
    '<': [0, to - 1],
  }
  const [min, max] = ranges[sign] ?? [from, to]
  return (text) => {
    const [low, high] = count(text)
    if (low <= max && high >= min) return undefined
    const [found, bound, words] = low > max ? [low, max, 'at most '] : [high, min, 'at least ']
    return {
      note: `its ${name} is ${found}, where ${sign === '~' ? 'about ' : min === max ? '' : words}${bound} was asked for`,
      isDoubtful:
        Math.abs(found - bound) <= bound * (sign === '~' ? 0.5 : sign || from < to ? slack : 6 * slack),
      isLack: found < bound,
    }
  }
}
