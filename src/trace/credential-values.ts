import { type CredentialPlace, namesCredential } from './credential-names.ts'

// A word in any case, a code such as A1001 or v2, or a wallet's address.
const DATA_PART =
  /^(?:\p{Lu}{1,15}|\p{Lu}?\p{Ll}{1,20}(?:\p{Lu}\p{Ll}{2,15})*|[\p{Lo}\p{M}]+|[A-Z]{0,4}\d{1,10}|[a-z]{1,15}\d{1,2}|0x[\da-fA-F]{40})?$/u

const SAYS_SECRET = /(?:key|token|secret)[_-]?\d{3}/i

// Words in example values, defaults and statuses. A value made only of these is not a real secret.
const STOCK_WORD = new RegExp(
  `^(?:${`x+ a an the my your our some any new old current here me not no is it to of add put enter insert replace
  change changeme set unset with api key apikey token secret pass passwd password pwd user username access auth
  bearer client private value string str text number boolean none null nil undefined true false empty required
  optional missing invalid incorrect wrong expired unchanged hidden masked redacted removed omitted example sample
  test testing demo dummy fake mock offline placeholder default dev development local production ci todo foo bar baz root
  admin guest postgres postgresql mysql redis mongo minioadmin sk needed tracegate replay only`.replace(
    /\s+/g,
    '|',
  )})?$`,
  'i',
)
const UNSET = /^(?:undefined|null|tracegate-replay-only|\[REDACTED.*)?$/
/** Labels that forms and messages put under a password field, such as "weak", "Contraseña" and "8-64". */
const LABEL = /^(?:\p{Ll}{1,7}|\p{Lu}\p{Ll}+|\d{1,3}-\d{1,3})$/u
const TEMPLATE = /^(?:\$[{(]|\$[A-Z_]+$|\{\{|\{\w*\}$|<.*>$|%[s(]|%\w+%$|\[.*\]$)|\*{3}|\.{3}|…|•|x{6}/i

/** The parts of a value that are neither words nor short codes. */
export const generatedPartsOf = (value: string): string[] =>
  value.split(/[\s_.:/,'()-]+/).filter((part) => !DATA_PART.test(part))

/** Whether a value is short, a path, or made of words and codes, as `stETH`, `invoices/7f3a.pdf` and `OPS-12` are. */
export const readsAsData = (value: string): boolean =>
  value.length < 8 ||
  /^[a-z]{3,}(?:[/:]|%2F|%3A)/.test(value) ||
  (!SAYS_SECRET.test(value) && !generatedPartsOf(value).length)

/** Whether a value looks generated, as opposed to written by a person. */
export const looksGenerated = (value: string): boolean =>
  value.length >= 16 &&
  /^[\w.~+/=%:|-]+$/.test(value) &&
  /\d/.test(value) &&
  /[a-z]/i.test(value) &&
  !/^\d{4}-\d\d-\d\d/.test(value)

/** Whether a value is only a placeholder, such as `your-api-key`, `${TOKEN}` or `***`. */
export const isExample = (value: string): boolean =>
  TEMPLATE.test(value) || value.split(/[\s_.-]+|(?<=[a-z])(?=[A-Z])/).every((word) => STOCK_WORD.test(word))

/** Whether a secret is unlikely to appear in text by chance, and so is safe to redact everywhere. */
export const isDistinctive = (secret: string): boolean =>
  secret.length >= (/^(?:\p{L}+|\d+)$/u.test(secret) ? 8 : 6) && !isExample(secret)

/** Whether a part of a request or response is a credential, even an empty or fake one. */
export function isCredential(name: string, value: string, place: CredentialPlace): boolean {
  const certainty = namesCredential(name, place)
  return certainty === 'maybe' ? UNSET.test(value) || !readsAsData(value) : certainty !== undefined
}

/** Whether a named value is a real secret. Stricter than `isCredential`, because it runs on arbitrary data. */
export function isSecret(name: string, value: string, place: CredentialPlace): boolean {
  const certainty = value.length >= 4 && namesCredential(name, place)
  if (!certainty || isExample(value) || isAddress(value)) return false
  // A sentence under such a name is a label or a message.
  if (/\s/.test(value)) return place === 'variable' && certainty !== 'maybe'
  if (certainty === 'password') return place === 'variable' || !LABEL.test(value)
  if (certainty === 'credential')
    return value.length >= 8 && (place === 'variable' || /\d/.test(value) || !readsAsData(value))
  return value.length >= 12 && (place === 'variable' || /^[\w.~+/=%:|-]+$/.test(value)) && !readsAsData(value)
}

const isAddress = (value: string): boolean =>
  /^(?:\w+:\/\/|[.~]*\/.*\.[a-z]{1,5}$|[.~]*\/[a-z._-]{2,}(?:[/?]|$))/.test(value)
