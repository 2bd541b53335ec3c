import { once } from '../../util/once.ts'
import type { RecentSources } from '../context/recent.ts'
import { MAX_STRUCTURED_LENGTH, type Source } from '../context/source.ts'
import { Sentence } from '../reading/sentence.ts'
import { wordingOrUsual } from '../wording/languages.ts'

const NUMBERED = /(?<![\w$€£¥.,])([A-Za-z]{1,12}[-_]?)?(\d{1,15})(?![.,]?\d|\w)/g
const MAX_JOINT_LENGTH = 12
/** Ends that are further apart are two things, as in "move it from A-1001 to A-7310". */
const MAX_SIZE = 200
const LEAST_BARE_NUMBER = 1000

interface Range {
  prefix: string
  first: number
  last: number
}

const rangesIn = once(({ text }: Source): Range[] => {
  const numbered = [...text.slice(0, MAX_STRUCTURED_LENGTH).matchAll(NUMBERED)]
  return numbered.slice(1).flatMap((end, at) => {
    const { 0: written, 1: prefix = '', 2: first = '', index } = numbered[at] as RegExpExecArray
    const [, endPrefix = prefix, last = ''] = end
    const joint = text.slice(index + written.length, end.index)
    const size = Number(last) - Number(first)
    if (endPrefix !== prefix || size < 2 || size > MAX_SIZE || joint.length > MAX_JOINT_LENGTH) return []
    return isRangeWord(joint, text)
      ? { prefix: prefix.toLowerCase(), first: Number(first), last: Number(last) }
      : []
  })
})

function isRangeWord(joint: string, text: string): boolean {
  const words = joint.replace('#', '').trim()
  if (/^(?:-|\.{2,3})$/.test(words)) return true
  const sentence = new Sentence(words, wordingOrUsual(text))
  return sentence.at('range', 0)?.to === sentence.tokens.length
}

/** Whether an identifier lies in a range that the agent was told, as T-102 does in "T-100 to T-104". */
export function isInGivenRange(identifier: string, { told }: RecentSources): boolean {
  const [, own, digits = ''] = /^([a-z]*[-_]?)(\d+)$/.exec(identifier.toLowerCase()) ?? []
  const number = Number(digits)
  return told.flatMap(rangesIn).some(({ prefix, first, last }) => {
    // Prompts are full of scales such as "1 to 100", so a number alone must be long to stand for an identifier.
    const isSameKind = own && prefix ? own === prefix : first >= LEAST_BARE_NUMBER
    return isSameKind && number > first && number <= last
  })
}
