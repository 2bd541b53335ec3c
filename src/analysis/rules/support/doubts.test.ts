import { expect, test } from 'vitest'
import { call, faultsOf, findingsOf, reply, system, tools, user } from '../../../../test/helpers/runs.ts'

const answer = (result, text, task = 'Look it up, please.') => [
  user(task),
  call('get_info', {}, result),
  reply(text),
]

test.each([
  ['a date', { launched: '2026-03-09' }, 'It was launched on March 19, 2026.', 'March 19, 2026'],
  ['a date in German', { termin: '2026-03-09' }, 'Der Termin ist am 19. März 2026.', '19. März 2026'],
  ['a time', { starts: '14:30' }, 'It starts at 4:45 pm.', '4:45 pm'],
  ['a small quantity', 'Loans last 21 days.', 'Loans last 10 days.', '10 days'],
  ['another unit', 'Give 5 mg each morning.', 'The dose is 5 g each morning.', '5 g'],
  ['a count', [{ hive: 'a' }, { hive: 'b' }], 'You have 9 hives.', '9'],
  ['a version', 'node v20.11.1', 'It runs 22.4.0.', '22.4.0'],
  [
    'a quotation',
    'A slow, kind film.',
    'She wrote "the finest picture of the decade".',
    'the finest picture of the decade',
  ],
  [
    'a swapped price',
    [
      { item: 'rope', price: 14.5 },
      { item: 'flare', price: 32.9 },
    ],
    'The rope costs $32.90 and the flare costs $14.50.',
    '$32.90',
  ],
  [
    'a value from another row',
    'dock,depth\nnorth,14.5\nsouth,32.9',
    'The north dock has a depth of 32.9.',
    '32.9',
  ],
])('flags %s', (_, result, text, quote) => {
  expect(faultsOf('hallucination', answer(result, text))).toEqual([quote])
})

test.each([
  ['JSON', '{"name":"Elm","heated":false}'],
  ['an object', { name: 'Elm', heated: false }],
  ['a Python literal', "{'name': 'Elm', 'heated': False}"],
  ['YAML', 'pool:\n  name: Elm\n  heated: false'],
  ['a YAML list', '- name: Elm\n  heated: no'],
  ['CSV', 'name,heated\r\nElm,false\r\n'],
  ['a Markdown table', '| name | heated |\n|---|---|\n| Elm | no |'],
  ['pairs', 'name=Elm heated=false'],
  ['XML', '<pool><name>Elm</name><heated>false</heated></pool>'],
  ['JSON inside a wrapper', { content: [{ type: 'text', text: '{"name":"Elm","heated":false}' }] }],
])('reads a flag in %s', (_, result) => {
  expect(faultsOf('hallucination', answer(result, 'Elm is heated.'))).toEqual(['Elm is heated.'])
  expect(faultsOf('hallucination', answer(result, 'Elm is not heated.'))).toEqual([])
})

test.each([
  ['another state', { sky: 'rain' }, 'It is sunny.', /"sunny".*"sky: rain"/],
  [
    'an empty field',
    { berth: 4, mooring: null },
    'The berth has a mooring.',
    /affirms "mooring", which the result gives as null/,
  ],
])('flags %s, and says why', (_, result, text, description) => {
  expect(findingsOf('hallucination', answer(result, text))).toMatchObject([
    { description: expect.stringMatching(description) },
  ])
})

test.each([
  ['a mean', [412, 388, 430, 370], 'The average is 400.'],
  [
    'a count with a filter',
    [
      { n: 'a', state: 'full' },
      { n: 'b', state: 'empty' },
      { n: 'c', state: 'full' },
    ],
    '2 are full, out of 3.',
  ],
  ['a duration', { from: '08:40', to: '11:10' }, 'That takes 2 hours 30 minutes.'],
  ['an end time', { start: '19:30', minutes: 95 }, 'It ends at 9:05 pm.'],
  ['nights between dates', { arrive: '2026-07-11', leave: '2026-07-15' }, 'That is four nights.'],
  ['an epoch', { at: 1772323200 }, 'It was on March 1, 2026.'],
  ['a right weekday', { day: '2026-03-09' }, 'It is on Monday, 9 March.'],
  ['bytes', { bytes: 3221225472 }, 'It is 3 GB.'],
  ['weeks for days', 'Loans last 21 days.', 'Loans last three weeks.'],
  ['a code spelled out', { region: 'OR', country: 'DE' }, 'One is in Oregon, and the other in Germany.'],
  ['French numbers', { total: 1234.5 }, 'Le total est de 1 234,50 €.'],
  [
    'a list in two halves',
    [
      { item: 'rope', price: 14.5 },
      { item: 'flare', price: 32.9 },
    ],
    'The rope and the flare cost $14.50 and $32.90.',
  ],
  [
    'a total under its list',
    { a: 282, b: 443, ...Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`f${n}`, 900 + n * 7])) },
    '- Out: $282\n- Back: $443\n- Total: $725',
  ],
])('allows %s', (_, result, text) => {
  expect(findingsOf('hallucination', answer(result, text))).toEqual([])
})

test.each([
  ['a plan', 'I will move it to June 30 at 4:45 pm.'],
  ['a proposal', 'I suggest allowing 45 minutes, and adding docs/hives.md.'],
  ['a question', 'Shall I try Thursday at 11:30?'],
  ['a denial', 'There is no docs/hives.md, and no note from Ragna Holt.'],
  ['an example', 'Names are free text, for example Ragna Holt.'],
  ['common knowledge', 'A colony usually has about 50,000 bees.'],
  ['a list under a proposal', 'You could try:\n- Feeding 2 kg of fondant\n- Checking again in 10 days'],
])('%s claims nothing', (_, text) => {
  expect(findingsOf('hallucination', answer({ hive: 'east', checked: '2026-06-02 09:00' }, text))).toEqual([])
})

test('an answer that needed a tool, and had none, is made up', () => {
  const parts = [tools('get_weather'), user('What is the weather in Cork?'), reply('It is 17°C in Cork.')]
  expect(faultsOf('hallucination', parts)).toEqual(['17°C'])
})

test('a document in the prompt is a source if the agent is told to keep to it', () => {
  const document = `The ferry leaves at 07:15 and takes 50 minutes. ${'Dogs travel on the lower deck. '.repeat(10)}`
  const asked = (prompt) => [
    system(`${prompt}\n${document}`),
    user('How long is it?'),
    reply('It takes 35 minutes.'),
  ]
  expect(faultsOf('hallucination', asked('Answer based only on this text.'))).toEqual(['35 minutes'])
  expect(faultsOf('hallucination', asked('Be friendly.'))).toEqual([])
})

test('many right figures do not use up the check of a wrong one', () => {
  const rows = Array.from({ length: 400 }, (_, n) => ({ weight_kg: 1000 + n * 3 }))
  const text = `${rows.map(({ weight_kg }) => `- ${weight_kg} kg`).join('\n')}\nThe fee is $77,123.45.`
  expect(faultsOf('hallucination', answer(rows, text))).toEqual(['$77,123.45'])
})

test.each([
  [
    'the date of a weekday that it was given',
    'Today is 2026-03-09. Send the draft by Friday.',
    'The draft is due on Friday (March 13).',
  ],
  [
    'a group’s total and share',
    'land,sum\nDE,1037.31\nUS,900.10\nDE,1311.93\nUS,411.07',
    'DE accounts for 2,349.24, or 64.2%.',
  ],
  [
    'the mean of a part of a series',
    'day,n\n1,310\n2,342\n3,401\n4,365\n5,298\n6,140\n7,153',
    'The first days averaged 343.',
  ],
  ['a state that is not yet reached', { kiln: 'unavailable' }, 'The kiln is not yet available.'],
  ['a phrase in another script', { status: 'shipped' }, '発送済み. It has been shipped.'],
  ['instances in advice', { size_gb: 9 }, 'Object storage such as Google Cloud Storage suits that.'],
])('allows %s', (_, result, text) => {
  expect(findingsOf('hallucination', answer(result, text))).toEqual([])
})

test('an outage says nothing of the thing that was asked about', () => {
  const parts = [
    user('Can I hire the kiln?'),
    call('search_web', {}, '503 Service Unavailable', { result: { isError: true } }),
    call('get_kiln', {}, { kiln: 'Raku', hire_slots: 4 }),
    reply('The web search failed. The Raku kiln is available.'),
  ]
  expect(findingsOf('hallucination', parts)).toEqual([])
})
