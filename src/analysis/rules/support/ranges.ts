import type { Sources } from '../context/sources.ts'
import { readSentences } from '../reading/sentence.ts'
import { wordingOrUsual } from '../wording/languages.ts'

const RANGE =
  /(?<![\w$€£¥.,])([A-Za-z]{1,12}[-_]?)?(\d{1,15}) ?([^\s\d#]{1,7}?) ?#?\1?(\d{1,15})(?![.,]?\d|\w)/g
/** Identifiers further apart than this are not a range, as in "move it from A-1001 to A-7310". */
const MAX_SIZE = 200
const LEAST_BARE_NUMBER = 1000

/** Whether an identifier lies in a range that the agent was told, as T-102 does in "T-100 to T-104". */
export function isInGivenRange(identifier: string, { run, heard }: Sources): boolean {
  const [, own, digits] = /^([a-z]*[-_]?)(\d+)$/.exec(identifier.toLowerCase()) ?? []
  const ranges = [run.prompt, run.input, ...heard.slice(-4)].flatMap((text) => [...text.matchAll(RANGE)])
  return ranges.some(([, prefix = '', first, joint = '', last]) => {
    const [from, number, to] = [first, digits, last].map(Number) as [number, number, number]
    // Prompts are full of scales such as "1 to 100", so a number alone must be long to stand for an identifier.
    const isSameKind = own && prefix ? own === prefix.toLowerCase() : from >= LEAST_BARE_NUMBER
    const isRange = (): boolean =>
      /^[-.]+$/.test(joint) ||
      readSentences(joint, wordingOrUsual(run.input)).some((word) => word.has('range'))
    return isSameKind && number > from && number <= to && to - from <= MAX_SIZE && isRange()
  })
}
