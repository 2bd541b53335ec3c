import fc from 'fast-check'
import { expect, test } from 'vitest'
import { contains, exact, jsonMatch, numeric } from '../../public/scorers.ts'

const scoreOf = (scorer, output, expected) => scorer.score({ trace: { input: '', output }, expected })
const r = String.raw

// An answer, its number or null if it has none, and a number that it must not be taken for.
test.for([
  ['–7', -7, 7],
  ['It is —7', -7, 7],
  ['It is − 7 °C', -7, 7],
  ['x = - 7', -7, 7],
  ['It is minus 7', -7, 7],
  ['-**7**', -7, 7],
  ['**-$7**', -7, 7],
  ['－７', -7, 7],
  ['The total—7—is right', 7, -7],
  ['Total:\n- 7', 7, -7],
  ['$1.2M', 1_200_000, 1.2],
  ['**1.2** million', 1_200_000, 1.2],
  ['£3bn', 3e9, 3],
  ['€4.5m', 4.5e6, 4.5],
  ['4.5m', 4.5, 4.5e6],
  ['12k users', 12_000, 12],
  ['300 K', 300, 300_000],
  ['2 hundred thousand', 200_000, 2],
  ['1.2万', 12_000, 1.2],
  ['5千克', 5, 5000],
  ['USD100', 100],
  ['Rs.500', 500, 0.5],
  [r`\boxed{6{,}400}`, 6400, 6],
  [r`$\boxed{\$6,\!400}$ for 2`, 6400, 6],
  [r`\(6\,400\text{ kg}\)`, 6400, 400],
  [r`\boxed{-\dfrac{3}{4}}`, -0.75, 4],
  [r`2\frac{1}{2}`, 2.5, 2],
  [r`$1.5 \times 10^{-3}$`, 0.0015, 1.5],
  ['1.5 × 10³', 1500, 103],
  ['1½ cups', 1.5, 1],
  ['1 1/2 cups', 1.5, 1],
  ['¾', 0.75, 3],
  ['6\u202f400', 6400, 400],
  ['6\u2009400', 6400, 6],
  ['6 400', 6400, 400],
  ['1,23,456', 123_456, 456],
  ['٣٫٥', 3.5, 5],
  ['४२', 42, 4],
  ['答案是42。', 42],
  ['330 steps [2]', 330, 2],
  ['330 steps[^2][3].\n\n[^2]: Guide, page 14', 330, 14],
  ['330 steps [2](https://a.example/p?n=14)', 330, 2],
  ['330 steps【4:0†source】', 330, 4],
  ['330 steps.²', 330, 2],
  ['Answer: [42]', 42],
  ['1. It has 330 steps.\n2. Enjoy it.', 330, 2],
  ['42. That is all.', 42],
  ['~~41~~ 42', 42, 41],
  ['$12 at 10:30', 12, 30],
  ['I do not know [2].', null, 2],
  ['330²', null, 3302],
  ['2^10', null, 10],
  [r`\boxed{2\sqrt{3}}`, null, 2],
  [r`\frac{\pi}{4}`, null, 4],
  ['3,5', null, 5],
  ['v1.2.3', null, 3],
  ['±7', null, 7],
])('%j is %s, and not %s', ([output, right, wrong]) => {
  if (right !== null) expect(scoreOf(numeric(), output, right)).toBe(100)
  if (wrong !== undefined) expect(scoreOf(numeric(), output, wrong)).toBe(0)
})

test.for([
  ['5–7 days', 7, 0],
  ['$5-$7', 7, 0],
  ['5kg-7kg', 5, 0],
  ['$5k-$7k', -7000, 0],
  ['5x3', 5, 0],
  ['HK$5', 5, 100],
  ['Q1 100', 100, 100],
  ['330 steps, according to [2].', 330, 100],
  ['5%-7%', -7, 0],
  ['5 to 7 days', 7, 0],
  ['between 5 and 7', 7, 0],
  ['It rose from 5 to 7', 7, 100],
  ['2 hours 30 minutes', 30, 0],
  ['1万2000', 2000, 0],
  ['The answer is 3 + 4', 3, 0],
  ['The answer is 10:30, after 2 stops', 2, 0],
  ['12 on 2024-01-15', 12, 100],
  ['5 ± 0.1', 5, 100],
  ['12 m²', '12 m', 0],
  ['12 m^2', '12 m²', 100],
  ['$7$ kg', '7 kg', 100],
  ['1,200,000', '$1.2M', 100],
])('numeric: %j against %j gives %d', ([output, expected, score]) => {
  expect(scoreOf(numeric(), output, expected)).toBe(score)
})

test('pick takes an end of a range', () => {
  expect(scoreOf(numeric({ pick: 'last' }), '5–7 days', 7)).toBe(100)
})

test.for([
  ['**-7**', 7, 0],
  ['(–7)', 7, 0],
  ['**−7**', -7, 100],
  ['A-7', -7, 0],
  ['5-7', -7, 0],
  ['It is .5', 5, 0],
  ['$1.2M', '1.2', 0],
  ['$1.2M', '$1.2M', 100],
  ['$1,200.00', 1200, 100],
  ['1200', '1,200', 0],
  ['3/4', 3, 0],
  ['10²', 102, 0],
  ['330 steps [2]', 2, 0],
  ['An iPhone 15 128GB', 'iPhone 15', 100],
  ['It has 16GB', 'GB', 100],
  ['At 127.0.0.1:8080', 8080, 100],
  ['At 10:30', 10, 0],
  ['Order A-1001-B', 'A-1001', 0],
  ['f(**kwargs) calls g(**kwargs)', '**kwargs', 100],
  ['It is $12 in US$.', '$12', 100],
  ['not_spam', 'spam', 0],
  ['spam_likely', 'spam', 0],
  ['_spam_', 'spam', 100],
  ['non-refundable', 'refundable', 0],
  ['Paris-based', 'Paris', 100],
  ["Paris's mayor", 'Paris', 100],
  ['I can’t', 'can', 0],
  ['B2', 'B', 0],
  ['B2', 2, 0],
  ['2B', 'B', 0],
  ['Seat 12A', 12, 0],
  ['B+', 'B', 0],
  ['(B)', 'B', 100],
  ['Paris² and Acme™', ['Paris'], 100],
  ['Acme™', 'Acme', 100],
  ['**New** York', 'New York', 100],
  ['init', '__init__', 0],
  ['Call `__init__`', '__init__', 100],
  ['भारतीय', 'भारत', 0],
  ['कमी', 'कम', 0],
  ['यह भारत है।', 'भारत', 100],
  ['مصرف', 'مصر', 0],
  ['في لندن وباريس', 'باريس', 100],
  ['서울입니다', '서울', 100],
  ['首都是Paris。', 'Paris', 100],
  ['Order A‑1001', 'A-1001', 100],
  ['Order A-1001', 'A‑1001', 100],
  ['Order A-1001X', 'A-1001', 0],
  ['On 2024-01-15T10:00', '2024-01-15', 100],
  ['The ofﬁce', 'office', 100],
  ['Pa\u00adris', 'Paris', 100],
  ['H₂O', 'H2O', 100],
  ['İstanbul', 'İstanbul', 100],
])('contains: %j against %j gives %d', ([output, expected, score]) => {
  expect(scoreOf(contains(), output, expected)).toBe(score)
})

test.for([
  ['A‑1001', 'A-1001', 100],
  ['ofﬁce', 'office', 100],
  ['**−7**', -7, 100],
  ['–7', 7, 0],
  [r`$\boxed{6{,}400}$`, 6400, 100],
  ['10²', 102, 0],
  ['2*3*4', 234, 0],
  ['{"id":"A‑1"}', { id: 'A-1' }, 100],
])('exact: %j against %j gives %d', ([output, expected, score]) => {
  expect(scoreOf(exact(), output, expected)).toBe(score)
})

const fenced = (json) => `\`\`\`json\n${json}\n\`\`\`\n`

test.for([
  [`${fenced('{"a":1}')}Corrected: {"a":2}`, { a: 2 }, 100],
  [`${fenced('{"a":1}')}Corrected: {"a":2}`, { a: 1 }, 0],
  [`${fenced('{"a":1}')}Corrected: {"a":2,}`, { a: 1 }, 0],
  [`${fenced('{"a":1}')}Corrected: {a: 2}`, { a: 1 }, 0],
  [`${fenced('{"a":1}')}Corrected: {"a":"cut o`, { a: 1 }, 0],
  [`${fenced('{"a":1')}Corrected: {"a":2}`, { a: 2 }, 100],
  [`Draft: {"a":1}\n${fenced('{"a":2}')}`, { a: 2 }, 100],
  [`${'{"a":1} '.repeat(300)}{"a":2}`, { a: 1 }, 0],
  [`${fenced('[1,2]')}See [3] and [[4]](https://a.example).`, [1, 2], 100],
  [`${fenced('[1,2]')}Corrected: [1,3]`, [1, 3], 100],
  ['I found [2, 3] there', [2, 3], 100],
  [`${fenced('1')}That is it.`, 1, 100],
  [`${fenced('1')}Corrected: 2`, 1, 0],
  ['{"id":"A‑1"}', { id: 'A-1' }, 100],
  ['{"id":"a-1"}', { id: 'A-1' }, 0],
])('jsonMatch: %j against %j gives %d', ([output, expected, score]) => {
  expect(scoreOf(jsonMatch(), output, expected)).toBe(score)
})

test('a number in any mix of forms is itself, and none of its pieces', () => {
  const forms = fc.record({
    whole: fc.oneof(fc.integer({ min: 1, max: 999 }), fc.integer({ min: 1000, max: 999_999_999 })),
    cents: fc.constantFrom('', '.5', '.25', '.075'),
    minus: fc.constantFrom('', '', '-', '−', '–', '‑', '－'),
    group: fc.constantFrom('', ',', '{,}', '\\,', '\u202f', '\u2009', '\u00a0', "'"),
    zero: fc.constantFrom(0x30, 0x30, 0x660, 0x966, 0xff10, 0x1d7ce),
    scale: fc.constantFrom(['', 0], ['', 0], ['k', 3], ['M', 6], [' million', 6], ['bn', 9], [' × 10⁴', 4]),
    wrap: fc.constantFrom(
      '#',
      '**#**',
      '*#*',
      '__#__',
      '***#***',
      '`#`',
      '$#$',
      '\\(#\\)',
      '\\boxed{#}',
      '(#)',
    ),
    sentence: fc.constantFrom(
      '#',
      'It is #.',
      'Total:\n- # items [7]',
      'About # in all.[^7]',
      '共#个',
      '| a | # |',
    ),
  })
  fc.assert(
    fc.property(forms, ({ whole, cents, minus, group, zero, scale: [suffix, power], wrap, sentence }) => {
      const groups = whole.toLocaleString('en-US').split(',')
      const digits = (groups.join(group) + cents).replace(/\d/g, (digit) =>
        String.fromCodePoint(zero + Number(digit)),
      )
      const output = sentence.split('#').join(wrap.split('#').join(minus + digits + suffix))
      const value = Number(`${minus && '-'}${whole}${cents}e${power}`)
      expect(scoreOf(numeric(), output, value), output).toBe(100)
      if (!power) expect(scoreOf(contains(), output, value), output).toBe(100)
      for (const piece of [-value, whole, Number(whole + cents), 7, 10, ...groups.map(Number)])
        for (const scorer of piece === value ? [] : [numeric(), contains(), exact()])
          expect(scoreOf(scorer, output, piece), `${scorer.name}: ${piece} in ${output}`).toBe(0)
    }),
    { seed: 1, numRuns: 1000 },
  )
})
