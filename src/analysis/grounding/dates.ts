import type { Context } from './context.ts'
import type { Unsupported } from './mention.ts'

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ')
const RELATIVE =
  /\b(?:today|tonight|tomorrow|yesterday|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:next|following|previous|same|this|last|a|one|two|three|\d{1,3}) (?:day|night|week|month|year)|day (?:after|before)|end of|asap|christmas|new year)|[今明后昨]天|[下本这上]个?[周月]|星期|周[一二三四五六日末]/i

/** A date in the input of an action that the context has in no form, and that the user did not imply. */
export function dateInAction(value: string, { facts, requests }: Context): Unsupported[] {
  const [quote, , month = '', day = ''] = /^(\d{4})-(0[1-9]|1[0-2])-(\d\d)(?=$|[T ])/.exec(value) ?? []
  if (!quote || facts.hasToken(quote) || facts.hasText(quote)) return []
  const [m, d, name] = [`0?${Number(month)}`, `0?${Number(day)}`, MONTHS[Number(month) - 1]]
  const forms = [
    `${m}[/.月-] ?${d}(?!\\d)`,
    `${d}[/.-]${m}(?!\\d)`,
    `${name}[a-z]{0,6}\\.? (?:the )?(?:\\d\\d?\\w{0,2} ?(?:to|and|-|–) ?)?${d}(?!\\d)`,
    `${d}(?:st|nd|rd|th)? (?:of )?${name}`,
    `the ${d}(?:st|nd|rd|th)`,
    `${d}[日号]`,
  ]
  const isGiven =
    facts.matches(new RegExp(`(?<!\\d)(?:${forms.join('|')})`, 'i')) || requests.matches(RELATIVE)
  return isGiven ? [] : [{ quote, kind: 'date', confidence: 0.7 }]
}
