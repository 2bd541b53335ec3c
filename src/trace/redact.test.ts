import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Redactor } from './redact.ts'
import { redactError } from './redact-error.ts'

const KEY = 'sk-live-abc12345xyz-QRS'
const ODD = 'p@ss/w+rd "é"&=1'
const EMAIL = /[\w.+-]{1,64}@example\.com/

function withKey(...listed) {
  const redactor = new Redactor(listed)
  redactor.addKey(KEY)
  return redactor
}

test('matches that overlap are hidden whole, and those that only touch stay two', () => {
  expect(withKey(/\d{5}/).text(`a ${KEY} b`)).toBe('a [REDACTED] b')
  expect(new Redactor(['abcd', 'cdef']).text('-abcdef-')).toBe('-[REDACTED]-')
  expect(new Redactor(['abab']).text('ababab')).toBe('[REDACTED]')
  expect(new Redactor(['ab', 'cd']).text('abcd')).toBe('[REDACTED][REDACTED:2]')
})

describe('an encoded secret', () => {
  const inJson = (text) => JSON.stringify(text).slice(1, -1)
  const encodings = {
    encodeURIComponent,
    encodeURI,
    'a form': (text) => String(new URLSearchParams({ q: text })).slice(2),
    'lower-case hex': (text) => encodeURIComponent(text).replace(/%../g, (hex) => hex.toLowerCase()),
    'a URL in a URL': (text) => encodeURIComponent(encodeURIComponent(text)),
    JSON: inJson,
    "PHP's JSON": (text) => inJson(text).replaceAll('/', '\\/').replace('é', '\\u00e9'),
    'JSON in JSON': (text) => inJson(inJson(text).replaceAll('/', '\\/')),
    'JSON in a URL': (text) => encodeURIComponent(inJson(text)),
    HTML: (text) => text.replaceAll('&', '&amp;').replaceAll('"', '&quot;').replaceAll('/', '&#x2F;'),
  }
  test.for(Object.entries(encodings))('in %s is hidden, and comes back as it was', ([, encode]) => {
    for (const [pattern, secret] of [
      [ODD, ODD],
      [EMAIL, 'ann+1@example.com'],
    ]) {
      const redactor = new Redactor([pattern])
      const text = `%20 \\n ?q=${encode(secret)}&x=%41`
      expect(redactor.text(text)).toBe('%20 \\n ?q=[REDACTED]&x=%41')
      expect(redactor.restore(redactor.text(text))).toBe(text)
    }
  })

  test('in a Basic header is hidden, and prose is not', () => {
    const header = (login) => `Authorization: Basic ${btoa(login)}.`
    expect(withKey().text(header(`api:${KEY}`))).toBe('Authorization: Basic [REDACTED].')
    expect(withKey().listedOnly.text(header('guest:guest'))).toBe(header('guest:guest'))
    expect(new Redactor([/\d/]).text('Basic plans, basic training')).toBe('Basic plans, basic training')
  })

  test('after an escape leaves the JSON whole', () => {
    const json = new Redactor([EMAIL]).text(JSON.stringify('To:\nann@example.com'))
    expect(JSON.parse(json)).toBe('To:\n[REDACTED]')
  })
})

test("an object's keys are hidden, but a broad expression leaves an API's field names alone", () => {
  expect(withKey(EMAIL).value({ metadata: { 'ann@example.com': 1, [KEY]: 2 } })).toEqual({
    metadata: { '[REDACTED]': 1, '[REDACTED:2]': 2 },
  })
  const usage = { ephemeral_5m_input_tokens: 1, cachedContentTokenCount: 2 }
  expect(new Redactor([/\w{18,}/]).value({ ...usage, cus_NffrFeUfNV2Hib: 3 })).toEqual({
    ...usage,
    '[REDACTED]': 3,
  })
})

test('placeholders are numbered pattern by pattern, as stored snapshots are', () => {
  const redactor = withKey(EMAIL, 'hunter2')
  expect(redactor.text(`${KEY} hunter2 a@example.com`)).toBe('[REDACTED:3] [REDACTED:2] [REDACTED]')
  expect(redactor.sources()).toEqual({ keys: [3], listed: [2], origins: { 2: 'redact 2 of 2' } })
})

test('however a text is cut, its pieces are redacted as the whole is', () => {
  const word = fc.constantFrom(KEY, 'ann@example.com', 'bo%40example.com', ' ', '[REDACTED:9]', '12345', 'é')
  fc.assert(
    fc.property(fc.array(word), fc.array(fc.nat(120)), (words, places) => {
      const whole = words.join('')
      const cuts = [0, ...places.sort((a, b) => a - b)]
      const pieces = cuts.map((cut, index) => whole.slice(cut, cuts[index + 1]))
      const hidden = withKey(EMAIL, /\d{5}/).pieces(pieces)
      expect(hidden).toHaveLength(pieces.length)
      expect(hidden.join('')).toBe(withKey(EMAIL, /\d{5}/).text(whole))
    }),
  )
  expect(withKey().pieces(['a sk-li', 've-abc12345', 'xyz-QRS b', ''])).toEqual([
    'a [REDACTED]',
    '',
    ' b',
    '',
  ])
})

const ADDRESSES = Array.from({ length: 2000 }, (_, index) => `user${index}@example.com`)

test.for([
  ['an expression', [EMAIL]],
  ['a list', ADDRESSES],
])('many distinct values that %s matches are numbered, and restored', ([, listed]) => {
  const redactor = new Redactor(listed)
  const hidden = redactor.value(ADDRESSES)
  expect(hidden.at(-1)).toBe('[REDACTED:2000]')
  expect(redactor.restore(hidden.join())).toBe(ADDRESSES.join())
})

describe('an error', () => {
  test('is redacted with its causes, the errors that it gathers, and their fields', () => {
    const config = { url: new URL(`https://a.example/?k=${KEY}`), headers: new Map([['x', KEY]]) }
    config.self = config
    const inner = Object.assign(new Error(`inner ${KEY}`, { cause: `text ${KEY}` }), { config })
    const error = new AggregateError([inner, new DOMException(KEY), KEY], 'all', { cause: inner })
    inner.errors = [error]
    expect(redactError(error, withKey())).toBe(error)
    expect([inner.message, inner.cause, error.errors[1].message, error.errors[2]]).toEqual([
      'inner [REDACTED]',
      'text [REDACTED]',
      '[REDACTED]',
      '[REDACTED]',
    ])
    expect(inner.stack).not.toContain(KEY)
    expect(inner.config).toMatchObject({
      url: 'https://a.example/?k=[REDACTED]',
      headers: { x: '[REDACTED]' },
    })
    expect(config.headers.get('x')).toBe(KEY)
  })

  test.for([
    [`expected 'it is ${KEY.slice(0, 12)}…' to be 1`, `it is ${KEY}`, "expected 'it is [REDACTED]…' to be 1"],
    ["expected 'to ann@exa…' to be 1", 'to ann@example.com', "expected 'to [REDACTED]…' to be 1"],
    ["expected [ 'to ann@exa…' ] to have length 2", 1, "expected [ '…' ] to have length 2"],
    ["expected 'it\\'s fine, and…' to be 1", "it's fine, and long", "expected 'it\\'s fine, and…' to be 1"],
    [`'${KEY.slice(0, 9)}'... 14 more characters`, 1, "'[REDACTED]'... 14 more characters"],
    [`- …${KEY.slice(9)} and on`, 1, '- …[REDACTED] and on'],
    [`+ ${KEY.slice(0, 9)}\x1b[7m${KEY.slice(9)}\x1b[27m`, 1, '+ [REDACTED]'],
    ['\x1b[7mnothing\x1b[27m to hide…', 1, '\x1b[7mnothing\x1b[27m to hide…'],
  ])('keeps no part of a secret in %j', ([message, actual, expected]) => {
    expect(redactError({ message, actual }, withKey(EMAIL)).message).toBe(expected)
  })

  test('keeps no line of a secret that a diff spreads over several', () => {
    const pem = '-----BEGIN-----\nMIIEvQIBADAN\nBgkqhkiG9w0B\n-----END-----'
    for (const pattern of [pem, /-----BEGIN[^-]*-----\n[\w\n]+-----END-----/]) {
      const { diff } = redactError({ message: '', diff: pem.replace(/^/gm, '+ ') }, new Redactor([pattern]))
      expect(diff).not.toMatch(/MIIE|Bgkq/)
    }
  })
})
