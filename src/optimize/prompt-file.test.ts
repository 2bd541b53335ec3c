// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are source code
import { chmodSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import dedent from 'dedent'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { temporaryFolder } from '../../test/helpers/in-process.ts'
import { fillPrompt, promptIn } from '../agent/prompt.ts'
import { applyChanges } from './change-set.ts'
import { objectionTo } from './guards.ts'
import { identityOf, PromptFiles } from './prompt-file.ts'
import { editableText, writeText } from './prompt-writing/write.ts'

const read = (file, source, key) => promptIn(file, source, key).text

function rewrite(file, source, key, edit) {
  const { text, layOut } = editableText({ file, source, key })
  return writeText({ file, source, key }, layOut(edit(text)))
}

describe('a key in code', () => {
  test.for([
    ["export const P = 'Be brief.' as const", 'P'],
    ['export const P: string = `Be brief.` satisfies string', 'P'],
    ['const P = <string>"Be brief."', 'P'],
    ["const A = 'Be brief.'\nexport { A as P }", 'P'],
    ["const P = 'Be brief.'\nexport { P }", 'P'],
    ["export default 'Be brief.'", 'default'],
    ["export default defineAgent({ instructions: 'Be brief.' })", 'default.instructions'],
    ["const P = 'Be brief.'\nmodule.exports = { P }", 'P'],
    ["exports.P = 'Be brief.'", 'P'],
    ['export const P = `\n  Be brief.\n`.trim()', 'P'],
    ['export const P = dedent`\n    Be brief.\n  `', 'P'],
    ['export const P = stripIndent(`\n\tBe brief.\n`)', 'P'],
    ['export const P = oneLine`\n  Be\n  brief.\n`', 'P'],
    ["export const P = ('Be ' + // why\n  `brief. `).trimEnd()", 'P'],
    ["export const P = ['Be', 'brief.'].join(' ')", 'P'],
    ["const HOW = 'brief'\nconst O = { how: HOW }\nexport const P = `Be ${O.how}.`", 'P'],
    ["const HOW = `b${'rief'}`\nexport const P = 'Be ' + HOW + '.'", 'P'],
    ["export const P = Object.freeze({ 'a.b': { c: ['x', 'Be brief.'] } } as const)", 'P.a.b.c[1]'],
    [
      "const I = 'Be brief.'\nexport const a = new Agent<C>({ name: 'A', instructions: I })",
      'a.instructions',
    ],
    ["function P(on) { if (!on) return ''; return context`\n  Be brief.` }", 'P'],
    ["function f(options) { const { system = 'Be brief.' } = options }", 'f.system'],
    ['export const P = () => `Be brief.`', 'P'],
    ["export function P() { const f = () => { return 1 }; const t = 'Be brief.'; return t }", 'P'],
    ["export async function ask() { const r = await generateText({ system: 'Be brief.' }) }", 'ask.system'],
    ["@Injectable() export class A { private readonly system = 'Be brief.' }", 'A.system'],
    ["export const P = PromptTemplate.fromTemplate('Be brief.')", 'P'],
  ])('reads %j', ([source, key]) => {
    expect(read('a.ts', source, key)).toBe('Be brief.')
  })

  test('reads TSX, and JSON with comments', () => {
    expect(read('a.tsx', "export const P = 'Hi'\nexport const C = () => <b>{P as string}</b>", 'P')).toBe(
      'Hi',
    )
    expect(read('a.json', '{ // why\n "a": [{ "p": "Hi\\n" }], }', 'a.0.p')).toBe('Hi\n')
  })

  test('leaves to the program, or to vars, what is not a constant of the file', () => {
    const source =
      "import { RULES } from './r'\nconst name = 'no'\nexport const P = ({ name }) => `${name} ${RULES} {{a}}`"
    const prompt = promptIn('a.ts', source, 'P')
    expect(fillPrompt(prompt, { a: 1 }, false)).toBe('${name} ${RULES} 1')
    expect(fillPrompt(prompt, { a: 1, name: 'Ann', RULES: '${name}' }, true)).toBe('Ann ${name} 1')
    expect(() => fillPrompt(prompt, { name: 'Ann' }, true)).toThrow('uses ${RULES}, which has no value')
    expect(fillPrompt('Keep ${name}', { name: 'Ann' }, true)).toBe('Keep ${name}')
  })
})

test.for([
  ['a.ts', "export const TRIAGE = 'x'", 'TRAIGE', 'the file has no "TRAIGE". Did you mean "TRIAGE"?'],
  ['a.ts', "\nexport const P = { a: 'x' }", 'P', 'a.ts:2 is an object. Name the text in it: "P.a"'],
  [
    'a.ts',
    "export const P = new Agent({ instructions: 'x' })",
    'P',
    'made by Agent(). Name the text in it: "P.instructions"',
  ],
  ['a.ts', "export { P } from './b'", 'P', 'comes from "./b". Give prompt() that file'],
  ['a.ts', "import { Q } from './b'\nexport const P = Q", 'P', 'comes from "./b"'],
  ['a.ts', "export const P = load('triage')", 'P', 'is computed by load()'],
  ['a.ts', 'export const P = String.raw`x`', 'P', 'has the tag String.raw'],
  ['a.ts', "export const P = a ? 'x' : 'y'", 'P', 'is chosen by a condition'],
  ['a.ts', "export function P(a) { if (a) return 'x'; return 'y' }", 'P', 'function with 2 return values'],
  [
    'a.ts',
    "export function P() { let t = 'x'; t += 'y'; return t }",
    'P',
    'the variable t, which has no single constant value',
  ],
  ['a.ts', "export const P = ['x', ...more].join('')", 'P', 'spreads one array'],
  [
    'a.ts',
    "function f() { a({ system: 'x' })\nb({ system: 'y' }) }",
    'f.system',
    '"system" is on lines 1, 2',
  ],
  ['a.ts', 'export const P = Q\nconst Q = P', 'P', 'has no single constant value'],
  ['a.ts', 'export const P = 5', 'P', 'is 5, which is not a string'],
  ['a.ts', "\n\nexport const P = 'x", 'P', 'a.ts:3 cannot be read, as the file does not parse'],
  ['a.ts', 'export const P = `${a} \\${a}`', 'P', 'has ${a}, which cannot be distinguished from the text'],
  ['a.ts', "export const P = `${a ? '}' : ''}`", 'P', 'cannot be distinguished from the text'],
  ['a.yml', 'a:\n  b: x', 'a', 'is a mapping. Name the text in it: "a.b"'],
  ['a.yml', 'a: 5', 'a', 'is not a string'],
  ['a.yml', 'a: !include b.md', 'a', 'has the tag !include'],
  ['a.yml', 'a: "x', 'a', 'not valid YAML'],
  ['a.md', 'x', 'a', '"key" is for TypeScript, JavaScript, YAML and JSON'],
])('refuses %s with %j', ([file, source, key, message]) => {
  expect(() => editableText({ file, source, key })).toThrow(message)
})

describe('a rewrite is laid out as the old text was', () => {
  const edit = (text) => `${text.replace('Be brief.', "Don't pad.")}\nAsk \`why\`.`
  test.for([
    ['a.ts', "const P = 'Be brief.' // why", "const P = 'Don\\'t pad.\\nAsk `why`.' // why"],
    [
      'a.ts',
      'const P = dedent`\n    ${ A }\n    Caf\\u00e9 \\\n    x\n  \n    Be brief.\n  `',
      "const P = dedent`\n    ${ A }\n    Caf\\u00e9 \\\n    x\n  \n    Don't pad.\n    Ask \\`why\\`.\n  `",
    ],
    [
      'a.ts',
      'const P = `\\\r\nHi.\r\nBe brief.\r\n`',
      "const P = `\\\r\nHi.\r\nDon't pad.\r\nAsk \\`why\\`.\r\n`",
    ],
    [
      'a.ts',
      'const P =\n  A +\n  "Hi.\\n" + // why\n  "Be brief."',
      'const P =\n  A +\n  "Hi.\\n" + // why\n  "Don\'t pad.\\n" +\n  "Ask `why`."',
    ],
    [
      'a.ts',
      'const P = [\n  "Be brief.",\n  "",\n  // why\n  "Hi.",\n].join("\\n")',
      'const P = [\n  "Don\'t pad.",\n  "",\n  // why\n  "Hi.",\n  "Ask `why`.",\n].join("\\n")',
    ],
    ['a.json', '{ "P" :"Caf\\u00e9. Be brief." }', '{ "P" :"Caf\\u00e9. Don\'t pad.\\nAsk `why`." }'],
    [
      'a.yml',
      'P: | # why\n    Be brief.\n\n# next\nb: 1\n',
      "P: | # why\n    Don't pad.\n    Ask `why`.\n\n# next\nb: 1\n",
    ],
    [
      'a.yml',
      'P: >-\n  One\n  two.\n\n  Be brief.\nb: 1',
      "P: >-\n  One\n  two.\n\n  Don't pad.\n\n  Ask `why`.\nb: 1",
    ],
    ['a.yml', 'P: Be brief. # why\nb: 1\n', "P: |- # why\n  Don't pad.\n  Ask `why`.\nb: 1\n"],
    ['a.yml', '{ P: Be brief., b: 1 }', '{ P: "Don\'t pad.\\nAsk `why`.", b: 1 }'],
    [
      'a.yml',
      'a: &a\n  P: &t Be brief.\n<<: *a\nc: *t\n',
      "a: &a\n  P: &t |-\n    Don't pad.\n    Ask `why`.\n<<: *a\nc: *t\n",
    ],
  ])('%s with %j', ([file, before, after]) => {
    expect(rewrite(file, before, 'P', edit)).toBe(after)
  })

  test('an old line and a new one do not form an expression', () => {
    expect(rewrite('a.js', 'const P = `Pay $`', 'P', () => 'Pay ${a}')).toBe('const P = `Pay $\\{a}`')
  })

  test('a dropped line leaves its comment', () => {
    const source = "const P = [\n  'a',\n  // why\n  'b',\n  'c',\n].join('\\n')"
    expect(rewrite('a.js', source, 'P', () => 'a\nc')).toBe(
      "const P = [\n  'a',\n  // why\n  'c',\n].join('\\n')",
    )
  })
})

describe('any text reads back the same, and the rest of its file stays', () => {
  const awkward = [
    '\n',
    '\n\n',
    '\n  ',
    '\r',
    '\t',
    ' ',
    '`',
    '$',
    '{',
    '}',
    '${b}',
    '\\',
    '\\n',
    "'",
    '"',
    ': ',
    ' #',
    '- ',
    '---',
    '|',
    '*/',
    '//',
    'no',
    '1',
    '\u2028',
    '\ud83d',
    '\0',
  ]
  const familiar = ['One $', 'One $\n', 'Two.', 'Two.\n', '${a}', 'Some more words to wrap. '.repeat(4)]
  const texts = fc
    .array(
      fc.oneof(
        fc.constantFrom(...awkward),
        fc.constantFrom(...familiar),
        fc.string({ unit: 'binary', maxLength: 2 }),
      ),
    )
    .map((parts) => parts.join(''))
  const holds = (check, from = texts) => fc.assert(fc.property(from, check), { seed: 20261225, numRuns: 100 })
  const run = (source) => new Function('a', 'dedent', `${source}\nreturn P`)('${a}', dedent)

  /** The value stands between « and ». Each is read back by something other than the code that wrote it. */
  test.for([
    ['a.js', "// a\nconst P = «'One'» // b\nconst Q = 'One'", run],
    ['a.js', 'const { P } = 0 || f({ P: «"One"» })\nfunction f(x) { return x }', run],
    ['a.js', 'const P = «`One $\nTwo.\n${a} \\\n`» /* b */', run],
    ['a.js', '// a\r\nconst P = «`One $\r\nTwo.\\n${a}`»\r\n', run],
    ['a.js', "const P = «'One $' + // keep\n  a +\n  /* keep */ `Two.\n`»", run],
    ['a.js', "const P = [«'One $', // keep\n  '', a,\n  'Two.'»,\n].join('\\n')", run],
    ['a.js', "const P = [«'One $', `Two.\n${a}`»].join('\\n\\n')", run],
    ['a.js', "const P = [«'Two.'»].join(' ')", run],
    ['a.json', '{\n\t"P": «"One"»,\n\t"n": 1.0\n}', (source) => JSON.parse(source).P],
    ...[
      '# a\nP: «One # keep»\nb: 1\n',
      'P: «One\n  two»\nb: 1',
      "P: «'One'»\r\nb: 1\r\n",
      'P: &p «"One\n  two"»\n\n# b\nb: 1\n',
      'P: «| # keep\n    One $\n    Two.»\n\n# b\nb: 1\n',
      'P: «|+\n  Two.\n»\nb: 1\n',
      'P: «|2-\n    Two.»',
      'P: «>\n  One\n  $\n\n  Two.»\nb: 1\n',
      'b:\n  - c: &p «>-\n      Two.»\n    d: 1\nP: *p\n',
      '{ P: «One», b: 1 }',
    ].map((form) => ['a.yaml', form, (source) => parse(source).P]),
  ])('%s with %j', ([file, form, readBack]) => {
    const [before, old, after] = form.split(/[«»]/)
    holds((text) => {
      const written = writeText({ file, source: before + old + after, key: 'P' }, text)
      expect([readBack(written), read(file, written, 'P')]).toEqual([text, text])
      expect([written.startsWith(before), written.endsWith(after)]).toEqual([true, true])
      expect(written.match(/keep/g)).toEqual(form.match(/keep/g))
    })
  })

  test.for(['const P = dedent`\n    One\n      Two.\n  `', 'const P = `\nOne\n`.trim()'])('%j', (source) => {
    // dedent reads a backslash, and a line of spaces, in a way of its own.
    const prose = fc
      .array(fc.stringMatching(/^(?: {2})?[a-z`$'"{}é][a-z `$'"{}é]*[a-z]$|^$/), { minLength: 1 })
      .map((lines) => `Start\n${lines.join('\n')}`.trim())
    holds((text) => {
      const written = rewrite('a.js', source, 'P', () => text)
      const back = editableText({ file: 'a.js', source: written, key: 'P' }).text
      expect([run(written), read('a.js', written, 'P'), back]).toEqual([text, text, text])
    }, prose)
  })
})

test('two prompts of one file change together, through a link, in its encoding and with its mode', () => {
  const root = temporaryFolder()
  const [file, link] = [join(root, 'a.ts'), join(root, 'link.ts')]
  const encode = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')
  writeFileSync(file, encode("const A = `a`\r\nconst B = 'b'\r\nconst C = A"))
  chmodSync(file, 0o600)
  symlinkSync(file, link)
  expect(identityOf({ file: link, key: 'C' })).toBe(identityOf({ file, key: 'A' }))

  const files = new PromptFiles({ a: { file, key: 'A' }, b: { file: link, key: 'B' } })
  applyChanges(root, files.changesFor({ a: 'é\nx', b: 'y' }))
  expect(readFileSync(link)).toEqual(encode("const A = `é\r\nx`\r\nconst B = 'y'\r\nconst C = A"))
  expect(statSync(file).mode & 0o777).toBe(0o600)
  expect(() => files.checkUnedited()).toThrow('was edited')
  expect(() => new PromptFiles({ a: { file } })).toThrow('Select the prompt with a key')
})

test.for([
  ['At {system_time}.', 'Now.', '{system_time} is missing'],
  ['Hi {name}.', 'Hi {name} {age}.', '{age} is new'],
  ['${tools.map((t) => `- ${t.name}`)}', '${tools.map((t) => `* ${t.name}`)}', 'is missing'],
  ['Hi ${a}.', 'Hi ${a} ${process.exit()}.', '${process.exit()} is new'],
  ['Hi.', 'Hi {{name}}.', '{{name}} is new'],
  ['{{ name | upper }}', '{{ name }}', 'is missing'],
  ['{{#if a}}x{{/if}} {{#if a}}y{{/if}}', '{{#if a}}x {{#if a}}y{{/if}}', "Keep the template's tags"],
  ['{{ name }} ${a} {b}', '{b}, ${a} and {{name}}', undefined],
  ['Reply {"a": 1} or {{"a": 1}}.', 'Reply with {answer}.', undefined],
])('the placeholders of %j in %j', ([original, candidate, objection]) => {
  const guards = { original, cases: [], hidden: new Set(), maxPromptGrowth: 5 }
  expect(objectionTo(candidate, guards)).toEqual(objection && expect.stringContaining(objection))
})
