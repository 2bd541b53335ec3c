import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { temporaryFolder } from '../../test/helpers/in-process.ts'
import { readDataset } from './dataset.ts'

function read(name, content, schema) {
  const file = join(temporaryFolder(), name)
  writeFileSync(file, content)
  return readDataset(file, schema)
}

const CLEAN =
  'name,input,threshold,holdout,city\none,"Hi, ""you""",72.5,true,Zürich\ntwo,"北京\n怎么样",,,北京\n'
const TASKS = [
  { name: 'one', input: 'Hi, "you"', threshold: 72.5, holdout: true, vars: { city: 'Zürich' } },
  { name: 'two', input: '北京\n怎么样', vars: { city: '北京' } },
]
const ROWS = TASKS.map(({ vars, ...task }) => ({ ...task, ...vars }))
const withDelimiter = (delimiter) => CLEAN.replace(/,(?! )/g, delimiter)

test.for([
  ['clean', 'a.csv', CLEAN],
  ['a BOM', 'a.csv', `\uFEFF${CLEAN}`],
  ['UTF-16', 'a.csv', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
  ['big-endian UTF-16', 'a.csv', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le').swap16()],
  ['CRLF', 'a.csv', CLEAN.replaceAll('\n', '\r\n')],
  ['semicolons and a decimal comma', 'a.csv', `sep=;\n${withDelimiter(';').replace('72.5', '72,5')}`],
  ['tabs', 'a.tsv', withDelimiter('\t')],
  [
    'header case and spacing',
    'a.csv',
    CLEAN.replace('name,input,threshold,holdout,city', ' Name , INPUT,Threshold,Hold out, CITY ').replace(
      'true',
      'TRUE',
    ),
  ],
  ['empty rows', 'a.csv', `\n${CLEAN.replace('\ntwo', '\n,,,,\n\ntwo')},,,,\n`],
  ['a title row', 'a.csv', `Tasks for March,,,,\n\n${CLEAN}`],
  ['a code fence', 'a.csv', `\`\`\`csv\n${CLEAN}\`\`\`\n`],
  ['fenced JSON', 'a.json', `\`\`\`json\n${JSON.stringify(ROWS)}\n\`\`\``],
  ['JSON', 'a.json', JSON.stringify(ROWS, null, 2)],
  ['JSON in a wrapper', 'a.json', JSON.stringify({ tasks: TASKS })],
  ['JSONL', 'a.jsonl', `\uFEFF${ROWS.map((row) => JSON.stringify(row)).join('\r\n\r\n')}`],
])('%s', ([, name, content]) => {
  expect(read(name, content)).toEqual(TASKS)
})

test.for([
  ['a.csv', '', 'has no tasks'],
  ['a.csv', 'input\n\n', 'has no tasks'],
  ['a.json', '[]', 'has no tasks'],
  ['a.csv', 'question\nHi\n', 'a.csv:1 has no column named "input"'],
  ['a.csv', 'input,Input\na,b\n', 'two columns named "Input"'],
  ['a.csv', 'input,city\nHi,Oslo\nHi, you,Oslo\n', 'a.csv:3 has more cells than the header'],
  ['a.csv', 'input,city\n"a\nb",Oslo\n,Oslo\n', 'a.csv:4 needs "input"'],
  ['a.csv', 'input,threshold\nHi,high\n', 'a.csv:2: "threshold" must be a number'],
  ['a.csv', 'input\nHi\nHo\nHi\n', /a.csv:4 repeats the task at .*a.csv:2/],
  ['a.csv', 'input\n"Hi\nHo\n', 'Check its quotes'],
  ['a.csv', Buffer.from('input\nZürich\n', 'latin1'), 'Save it as UTF-8'],
  ['a.jsonl', '"Hi"\n{oops}\n', 'a.jsonl:2 is not valid JSON'],
  ['a.json', '[\n  "Hi",\n  oops,\n  "Ho"\n]\n', 'a.json:3 is not valid JSON'],
  ['a.json', '[\r  "Hi",\r  "Ho",\r]\r', 'a.json:4 is not valid JSON'],
  ['a.json', '[\n  { "input": "Hi" }\n  { "input": "Ho" }\n]', 'a.json:3 is not valid JSON'],
  ['a.json', '[\n  "Hi",\n  "Ho"\n\n', 'a.json:3 is not valid JSON'],
  ['a.csv', 'input,Treshold\nHi,80\n', 'Did you mean "threshold"?'],
  ['a.jsonl', '[\n"Hi"\n]', 'Rename it to .json'],
  ['a.csv', 'Here:\n```\ninput\nHi\n```\nEnjoy', 'a.csv:5 is a code fence'],
  ['a.csv', '```\ninput\nHi\nHi\n```', 'a.csv:4 repeats'],
  ['a.tsv', 'input\n[{"role": "user", "content": "Hi"', 'a.tsv:2: "input" looks like a list of messages'],
  ['a.tsv', 'input\n[{"role": "assistant", "content": "Hi"}]', "must end with the user's"],
  ['a.tsv', 'input\n[{"role": "system", "content": "a"}, {"role": "user", "content": "b"}]', '"prompt"'],
  ['a.xlsx', 'x', 'must be a .csv, .tsv, .json or .jsonl file'],
])('%s holding %j is refused', ([name, content, message]) => {
  expect(() => read(name, content)).toThrow(message)
})

test('a schema checks and converts each row', () => {
  const schema = z.object({ expected: z.coerce.number(), customerName: z.string().min(1) })
  expect(read('a.csv', 'input,expected,Customer name\nHi,42,Ann\n', schema)).toEqual([
    { input: 'Hi', expected: 42, vars: { customerName: 'Ann' } },
  ])
  expect(() => read('a.csv', 'input,expected,customerName\nHi,1,Ann\nHo,x,Bo\n', schema)).toThrow(
    'a.csv:3 does not fit the schema. expected:',
  )
})

const HISTORY = [
  { role: 'user', content: "It's late" },
  { role: 'assistant', content: 'Yes,\nit is' },
]
const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`

test.for([
  ['a.jsonl', JSON.stringify({ input: 'Hi', history: HISTORY })],
  ['a.jsonl', JSON.stringify({ input: 'Hi', history: HISTORY }).replace('"role":"user"', '"Role":" USER "')],
  ['a.jsonl', JSON.stringify({ input: 'Hi', History: JSON.stringify(HISTORY) })],
  ['a.csv', `input, HISTORY \r\nHi,${quoted(JSON.stringify(HISTORY, null, 2))}\r\n`],
  ['a.tsv', `input\thistory\nHi\t${JSON.stringify(HISTORY)}\n`],
  [
    'a.csv',
    `input,history\nHi,${quoted(`[{'role': 'user', 'content': "It's late"}, {'role': 'assistant', 'content': 'Yes,\\nit is'}]`)}`,
  ],
])('history is read from %s holding %j', ([name, content]) => {
  expect(read(name, content)).toMatchObject([{ input: 'Hi', history: HISTORY }])
})

test.for(['', '[]', 'User: Hi', '[1914] War', '{"orders": 3}'])(
  'a history of %j is only a variable',
  (history) => {
    expect(read('a.csv', `input,history\nHi,${quoted(history)}`)).toEqual([
      { input: 'Hi', vars: { history } },
    ])
  },
)

const CALLED = [
  HISTORY[0],
  { ...HISTORY[1], toolCalls: [{ name: 'time', input: { utc: true }, output: '23\u00a0h' }] },
]
const CHAT = [
  HISTORY[0],
  {
    role: 'assistant',
    content: null,
    tool_calls: [{ id: 'a', type: 'function', function: { name: 'time', arguments: '{"utc":true}' } }],
  },
  { role: 'tool', tool_call_id: 'a', content: '23\u00a0h' },
  HISTORY[1],
  { role: 'user', content: 'Hi' },
]

test.for([
  JSON.stringify(CHAT),
  JSON.stringify([...CALLED, CHAT[4]]),
  `\`\`\`json\n${JSON.stringify(CHAT, null, 2)}\n\`\`\``,
  String.raw`[{'role': 'user', 'content': "It's late"}
 {'role': 'assistant', 'content': [{'type': 'tool_use', 'id': 'a', 'name': 'time', 'input': {'utc': True}}]},
 {'role': 'user', 'content': [{'type': 'tool_result', 'tool_use_id': 'a', 'content': '23\xa0h'}]},
 {'role': 'assistant', 'content': 'Yes,\nit is', 'refusal': None}, {'role': 'user', 'content': 'Hi'}]`,
])('an input of %j is a history and a question', (cell) => {
  expect(read('a.csv', `input\n${quoted(cell)}`)).toEqual([{ input: 'Hi', history: CALLED, vars: {} }])
})

test('a list that Python printed is read in any option', () => {
  const [{ user }] = read('a.csv', `input,user\nHi,${quoted(String.raw`['Say "None"', 'It\'s \\x']`)}`)
  expect(user).toEqual(['Say "None"', "It's \\x"])
})

test('JSON in a cell stays text, unless it is parts with an image', () => {
  const parts = [{ type: 'image', url: 'https://images.example/a.png' }]
  const tasks = read('a.csv', ['input', quoted('{"id":1}'), quoted(JSON.stringify(parts))].join('\n'))
  expect(tasks.map(({ input }) => input)).toEqual(['{"id":1}', parts])
  const staff = '[{"role":"admin","content":"all"}]'
  expect(read('a.tsv', `input\n${staff}`)).toMatchObject([{ input: staff }])
})

test.for([
  'input\tcity\n"Hello\tOslo\nHi\tRome\nA screen of 27"\tBern\n',
  'city\tinput\nOslo\t"Hello\nRome\tHi\nBern\tA screen of 27"\n',
  'input\tcity\n"Hello\tOslo\nHi\nA screen of 27"\n',
  'input\n"Hello\nHi\nA screen of 27"\n',
])('a quote that would make one row of %j is refused', (content) => {
  expect(() => read('a.tsv', content)).toThrow(
    'a.tsv:2 has a cell that starts with a quote, which closes on line 4',
  )
})

test("a TSV's quotes that swallow no row are read", () => {
  const tasks = read(
    'a.tsv',
    'input\tcity\n"Hi" she said\tOslo\nA screen of 27"\tRome\n"Order\nnumber 27"\tBern\n',
  )
  expect(tasks.map(({ input }) => input)).toEqual(['"Hi" she said', 'A screen of 27"', 'Order\nnumber 27'])
})

test('a "fails" column is the option where it says yes or no, and always a variable', () => {
  const cells = ['TRUE', 'x', '1', 'No', '', 'often']
  const tasks = read('a.csv', ['input;Fails', ...cells.map((cell, index) => `${index};${cell}`)].join('\n'))
  expect(tasks.map(({ fails }) => fails)).toEqual([true, true, true, false, undefined, undefined])
  expect(tasks.map(({ vars }) => vars.fails)).toEqual(cells)
})
