import { placeOfField } from './credential-names.ts'
import { generatedPartsOf, isExample, isSecret, looksGenerated, readsAsData } from './credential-values.ts'

/** Where a text holds a credential. */
export interface Sighting {
  start: number
  end: number
  /** True if it was recognized only by the name next to it, and not by its shape. */
  isByName?: boolean
}

const PREFIXES = `sk|rk|gsk|xai|pplx|hf|r8|npm|pypi|whsec|glpat|gh[opsur]|github_pat|xox[abeprs]|xapp|shp(?:at|ca|pa|ss)|do[opr]_v1|lin_api|ntn|tvly|lsv2|pcsk|nvapi|sbp|sb_secret|GOCSPX`

/** Tokens with a well-known format. */
const TOKEN = new RegExp(
  `(?<![\\w-])(?:${[
    String.raw`(?:${PREFIXES})[-_][\w-]{16,}`,
    String.raw`AIza[\w-]{30,}|ya29\.[\w.-]{20,}[\w-]|A[KS]IA[A-Z\d]{16}\b|SG\.[\w-]{16,}\.[\w-]{16,}|dapi[\da-f]{32}`,
    String.raw`eyJ(?:[\w-]{8,}\.eyJ|hbGci[\w-]*\.)[\w-]*\.[\w.-]*[\w-]`,
  ].join('|')})`,
  'g',
)

/** Credentials recognized by the text around them. `clue` is a quick pre-check, and `form` captures the value. */
const SURROUNDED: [clue: RegExp, form: RegExp, accepts?: (value: string) => boolean][] = [
  [
    /PRIVATE KEY/,
    /(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\+[rn])+[\w+/=:,\s\\-]{16,}?(?:-----END [A-Z ]+-----|(?![\w+/=:,\s\\-])))/dg,
  ],
  [/[Bb]earer /, /\b[Bb]earer +([\w.~+/=-]{7,}[\w=])/dg, (value) => /\d/.test(value) && /[a-z]/i.test(value)],
  [/uthorization/i, /\bauthorization\W{1,6}(?:basic|bearer|token) +([\w.~+/=-]{7,}[\w=])/dgi],
  [/@/, /:\/\/[^\s/:@"'\\]{0,200}:(?!\d{1,5}[/?#,])([^\s/"\\<>]{1,200})@(?!sha256:)(?=[\w[])/dg],
  [/@/, /:\/\/([\w-]{16,200}):?@/dg, looksGenerated],
  [/curl /, /\s(?:-u|--user) ["']?[^\s:]{0,100}:([^\s"'\\]{4,200})/dg],
  [
    /ookie|; ?(?:Path=|HttpOnly)/,
    /(?:sess(?:ion)?(?:_?id)?|sid)=([^;\s"'\\]{12,2048})/dgi,
    (value) => !readsAsData(value),
  ],
  // Telegram's bots, and the webhooks of Slack and Discord.
  [/\d:A/, /(?<!\d)(\d{6,12}:A[\w-]{30,})/dg],
  [/hooks/, /(?:hooks\.slack\.com\/\w+\/\w+\/\w+|discord(?:app)?\.com\/api\/webhooks\/\d+)\/([\w/-]{16,})/dg],
  [
    /(?:token|key|secret|hook)s?\//i,
    /\/(?:(?:access[_-]?|auth[_-]?)?token|(?:api[_-]?)?key|secret)\/([\w~-]{16,})/dgi,
    (value) => !readsAsData(value),
  ],
]

const VALUE = String.raw`"((?:[^"\\\n]|\\.){4,2048})"|['\x60]([^'\x60\\\n]{4,2048})['\x60]|((?:[^\s"'\x60<>\\]|<(?=\w)){4,2048})`
/**
 * Matches the end of a name followed by a value, as in a URL, JSON, YAML, XML, GraphQL, a shell or a sentence. In a
 * list of variables, the value may be in a separate `value` field.
 */
const NAMED = new RegExp(
  String.raw`(?:key|token|secret|pass|pw|auth|credential|sig|jwt|hmac|appid|_pat)[\w-]{0,30}(?=((?:["']?,?\s{1,40}|",)["']?value["']?: ?|["'*]{0,2} {0,40}(?:=>|[:=])(?:\*\*)? {0,40}| is:? |(?: [^<>]{0,200})?>(?:<!\[CDATA\[)?| )(?:${VALUE}))`,
  'dgi',
)
const NAME_START = /(?:(?:api|access|secret|auth) )?[\w-]*$/i
const LONGEST_NAME = 60
const CODE = /^[A-Za-z_$][\w$.]*[([]|^[a-z_]+(?:\.\w+)+$|^[a-z][a-z\d]*(?:_[a-z]+)+$/

/** The credentials in a text, unsorted. Escapes are not decoded. */
export function credentialsIn(text: string): Sighting[] {
  const found = namedIn(text)
  for (const { 0: token, index } of text.matchAll(TOKEN))
    if (!isExample(token) && generatedPartsOf(token).join('').length >= 8)
      found.push({ start: index, end: index + token.length })
  for (const [clue, form, accepts] of SURROUNDED) {
    for (const { 1: value = '', indices } of clue.test(text) ? text.matchAll(form) : []) {
      const [start = 0, end = 0] = indices?.[1] ?? []
      if (!isExample(value) && (accepts?.(value) ?? true)) found.push({ start, end })
    }
  }
  return found
}

function namedIn(text: string): Sighting[] {
  const found: Sighting[] = []
  for (const match of text.matchAll(NAMED)) {
    const { 0: ending, 1: separator = '', 4: bare, index, indices } = match
    const before = text.slice(Math.max(0, index - LONGEST_NAME), index)
    const name = (NAME_START.exec(before)?.[0] ?? '') + ending
    const mark = text[index + ending.length - name.length - 1] ?? ''
    // A space separates a name from its value only after a flag, and ">" only after an XML element's name.
    if (separator === ' ' && !name.startsWith('--')) continue
    if (/(?<!=)>/.test(separator) && !/[<:]/.test(mark)) continue

    const isQuery = separator === '=' && /[?&#]/.test(mark)
    const place = isQuery ? 'query' : placeOfField(name)
    const value = match[2] ?? match[3] ?? trimmed(bare ?? '', isQuery || place !== 'variable')
    const isLine = place === 'variable' && /^(?:=|: )$|value/.test(separator)
    // With no quotes, it may be the next word of a sentence, or an expression in code.
    const isDelimited = !bare || isQuery || isLine || /(?<!=)>/.test(separator)
    if (!isDelimited && !/\d|\w[!@#$%^&*]/.test(value)) continue
    const isCode = bare && CODE.test(value) && !(isLine && /\d/.test(value))
    if (isCode || !isSecret(name, value, place)) continue
    const [start = 0] = indices?.[2] ?? indices?.[3] ?? indices?.[4] ?? []
    found.push({ start, end: start + value.length, isByName: true })
  }
  return found
}

/** An unquoted value, without the next parameter or the punctuation that follows it. */
const trimmed = (value: string, mayGoOn: boolean): string =>
  (mayGoOn ? value.replace(/[&;,](?:[\w.%-]+=.*)?$|#\w+=.*/, '') : value).replace(/[.,;:?)}\]]+$/, '')
