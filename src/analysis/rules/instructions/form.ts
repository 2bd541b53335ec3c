import { tryParseJson } from '../../../util/json.ts'
import { fencesIn, unfenced } from '../../../util/markdown.ts'
import { identifyLanguage } from '../wording/identify.ts'
import { countIn, ELEMENTS, excerpt, LENGTHS, placesOf, proseOf } from './measures.ts'
import { LANGUAGES } from './plain.ts'
import { ALLOWED, countCheck, type Kind, type Problem, type Requirement } from './requirement.ts'
import { unknownIn } from './scope.ts'

/** A word or character count that misses by no more than this share is only a lead. */
const SLACK = 0.05
const LAYOUT = /^(?:bullet|list|heading|table|bold|markdown|fence)$/
/** Groups of languages that are hard to tell apart in a short text. */
const KIN = ['da no sv', 'es pt it', 'cs hr pl', 'ru uk bg sr', 'hi mr', 'ar fa ur', 'zh ja']
const SHORT_LENGTH = 200
/** One word may be a label or a loan word. */
const LONE_WORD = /^\W{0,3}\w{1,20}\W{0,3}$/
const COUNTED = Object.keys({ ...LENGTHS, ...ELEMENTS })
const FORMATS = [...Object.keys(ELEMENTS), 'plain-text']
const CASES = ['lowercase', 'capitals', 'all-caps']
const DETAILED = ['longer', 'in detail', 'in more detail', 'detailed', 'elaborate', 'step by step']

/** "At most 50 words", "three to five bullet points". */
const counts: Kind = [
  COUNTED,
  `${ALLOWED} (?:(?:short|long|different|the) )?(${COUNTED.join('|')})(?: in markdown)?`,
  ([allowed = '', unit = ''], { before, after, isForbidden }) => {
    const isLength = unit in LENGTHS
    // "Add two sentences" and "five slogans under six words" do not count the whole reply.
    const isBare = /^\d+$/.test(allowed)
    const isOfPart = isBare
      ? !/(?:^| )(?:in|of|use|write|be|only|reply) (?:a |the |only )?$/.test(before) ||
        !(isLength || unit === 'bullet') ||
        after.includes('and ')
      : isLength && !/^[≥>]/.test(allowed) && /(?:write|give me|give|list) (?:[2-9]|\d\d) /.test(before)
    const name = `${ELEMENTS[unit]?.[0] ?? unit} count`
    const slack = unit === 'word' || unit === 'character' ? SLACK : 0
    const faultIn = countCheck(allowed, isForbidden, name, (text) => countIn(text, unit), slack)
    return isOfPart ? [] : [{ topic: isLength ? 'length' : unit, faultIn }]
  },
]

function firstOf(text: string, element: string): Problem | undefined {
  const [name = ''] = ELEMENTS[element] ?? []
  const [place] = placesOf(text, element)
  if (!place) return undefined
  const { start, end } = place
  return {
    quote: end - start > 3 ? text.slice(start, end) : excerpt(text, start, end),
    note: `has ${/^[aeiou]/.test(name) ? 'an' : 'a'} ${name}`,
  }
}

/** "No emojis", "plain text only", "answer in bullet points". */
const elements: Kind = [
  FORMATS,
  `(?<![\\d…] )(${FORMATS.join('|')})`,
  ([element = ''], { before, isForbidden }) => {
    const topic = LAYOUT.test(element) || element === 'plain-text' ? 'layout' : element
    if (element === 'plain-text')
      return isForbidden ? [] : [{ topic, faultIn: (text) => firstOf(text, 'markdown') }]
    // "Never write tables" may be about a database.
    if (isForbidden)
      return /write (?:any )?$/.test(before) ? [] : [{ topic, faultIn: (text) => firstOf(text, element) }]
    if (!/^(?:bullet|list|table)$/.test(element) || !/(?:in|as|use) (?:a )?$/.test(before)) return [{ topic }]
    const lack = { note: `has no ${ELEMENTS[element]?.[0]}`, isLack: true }
    return [
      { topic, isMetOnce: !before.includes('reply'), faultIn: (text) => !countIn(text, element)[1] && lack },
    ]
  },
]

/** "In lowercase only", "no capital letters", "never write in all caps". */
const letterCase: Kind = [
  CASES,
  `(${CASES.join('|')})`,
  ([form], { before, after, isForbidden }) => {
    const topic = 'case'
    const has = (letter: RegExp, note: string): Requirement => ({
      topic,
      faultIn(text) {
        const index = proseOf(text).search(letter)
        return index >= 0 && { quote: excerpt(text, index, index + 1), note }
      },
    })
    // "Some words in capitals" is not the whole reply.
    if (/\b(?:word|times)\b/.test(before.replace(/word in your/, '') + after)) return []
    const shouts = (text: string): boolean => !/[a-z]/.test(text) && /(?:[A-Z]\W*){12}/.test(text)
    if (form === 'all-caps' && isForbidden)
      return [{ topic, faultIn: (text) => shouts(text) && { note: 'is all in capitals' } }]
    if ((form === 'lowercase') !== isForbidden) return [has(/\p{Lu}/u, 'has a capital')]
    const isWhole = form === 'all-caps' || /only|reply/.test(before + after)
    return [isWhole ? has(/\p{Ll}/u, 'has a small letter') : { topic }]
  },
]

/** "Respond with valid JSON only." */
const json: Kind = [
  ['json'],
  '(?<=(?:in|as|with|be|into|return|reply|write|only) (?:(?:a|1|the|valid|raw|only) ){0,3})(?:(?:raw|1) )?json(?: object| array| block)?',
  (_, { before, after, isForbidden }) => {
    // "Write a JSON parser" asks for no reply in JSON.
    if (isForbidden || unknownIn(after.split(' ')[0] ?? '').length) return []
    const faultIn = (text: string): Problem | undefined => {
      if (tryParseJson(unfenced(text)) !== undefined) return undefined
      const hasJson = fencesIn(text).some(({ code }) => typeof tryParseJson(code) === 'object')
      const note = hasJson ? 'has text around the JSON' : 'is not valid JSON'
      return { note, isDoubtful: hasJson && !/only|reply/.test(before + after) }
    }
    return [{ topic: 'layout', faultIn, suitsTools: true }]
  },
]

/** "Respond in French", "English only". */
const language: Kind = [
  [...LANGUAGES.keys()],
  `(?<=(?:^|in |reply |use )(?:(?:only|the|british|american|brazilian|simplified|traditional|simple|formal) ){0,2})(${[...LANGUAGES.keys()].join('|')})(?= |$)`,
  ([name = ''], { before, after, isForbidden }) => {
    const code = LANGUAGES.get(name) as string
    // "Explain the subjunctive in French" may be about French, and "in French cooking" names no language.
    const isOpen =
      (unknownIn(before).length && !/^(?:please )?write /.test(before)) ||
      unknownIn(after.split(' ')[0] ?? '').length
    const faultIn = (text: string): Problem | undefined => {
      const found = identifyLanguage(text)
      if (!found || (found === code) !== isForbidden) return undefined
      const areKin = KIN.some((group) => group.includes(found) && group.includes(code))
      // A line of introduction may be in the language of the request.
      const isOpening = !isForbidden && identifyLanguage(text.slice(text.indexOf('\n') + 1)) === code
      return {
        note: `is in ${new Intl.DisplayNames('en', { type: 'language' }).of(found)}`,
        isDoubtful: isOpening || LONE_WORD.test(text) || (areKin && text.length < SHORT_LENGTH),
      }
    }
    const isChecked = !isOpen && (before || after.includes('only'))
    return [{ topic: 'language', faultIn: isChecked ? faultIn : undefined }]
  },
]

/** An instruction that the reply must contain something, such as a title. `pattern` detects it. */
const having = (topic: string, words: string, pattern: RegExp, note = `has no ${topic}`): Kind => [
  [topic],
  words,
  (_, { isForbidden }) =>
    isForbidden
      ? []
      : [{ topic, isMetOnce: true, faultIn: (text) => !pattern.test(text.trim()) && { note, isLack: true } }],
]
const IN_QUOTES = /^["“„«'‘「][\s\S]*["”“»'’」]$/

export const FORMS: Kind[] = [
  counts,
  elements,
  letterCase,
  json,
  language,
  having('quotes', '(?<=(?:wrap|put) .*reply .*)quotes', IN_QUOTES, 'is not in quotation marks'),
  having('title', '(?<=(?:say|have) a )title', /^(?:#{1,6} |\*|[^\n]{0,100}[^.,\s]$)|<<|^[^\n:]{1,12}:/m),
  having('postscript', '(?:end (?:your reply )?with a )?postscript.*', /\bp\.? ?p?\.? ?s\b|postscript/i),
  [DETAILED, DETAILED.join('|'), () => [{ topic: 'length' }]],
]
