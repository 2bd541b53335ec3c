import { describe, expect, test } from 'vitest'
import { call, findingsOf, reply, runOf, system, tools, user } from '../../../../test/helpers/runs.ts'
import { analyzeOffline } from '../../analyze.ts'
import { applyRules, arithmeticIn } from '../index.ts'

const signalsIn = (...parts) =>
  applyRules(runOf(...parts))
    .filter(({ pattern }) => pattern === 'hallucination')
    .map(({ kind, evidence }) => [kind, evidence.at(-1).quote])
const bash = (command, output, options) => call('bash', { command }, output, options)
const PROSE = 'The committee met by the harbour and went through its minutes at some length. '
const fillers = (count, result = (n) => ({ note: `entry ${n}`, weight: 7000 + 13 * n })) =>
  Array.from({ length: count }, (_, n) => call('get_note', { n }, result(n)).flat())

describe.each([
  ['a short run', []],
  ['2,000 characters of prose', [call('search', {}, PROSE.repeat(26))]],
  ['2 MB of prose', [call('search', {}, PROSE.repeat(26_000))]],
  ['500 results', fillers(500)],
])('after %s', (_, more) => {
  const said = (text) =>
    signalsIn(user('Check my order.'), call('get_order', {}, { status: 'cancelled' }), more, reply(text))

  test.each([
    ['The invoice was for $4,817.63.', '$4,817.63'],
    ['It is filed under reference RK482913B.', 'RK482913B'],
    ['The report is at https://reports.example/r/482913.', 'https://reports.example/r/482913'],
    ['Your order was delivered.', 'Your order was delivered.'],
  ])('%j is unsupported', (text, quote) => {
    expect(said(text)).toEqual([['unsupported', quote]])
  })
})

test('a state is found deep in a long result, by the identifier that the reply names', () => {
  const orders = Array.from({ length: 900 }, (_, n) => ({
    id: `A-${1000 + n}`,
    status: n === 880 ? 'cancelled' : 'delivered',
  }))
  const said = (id) =>
    signalsIn(user('Go.'), call('list_orders', {}, orders), reply(`Order ${id} was delivered.`))
  expect(said('A-1880')).toEqual([['unsupported', 'Order A-1880 was delivered.']])
  expect(said('A-1881')).toEqual([])
})

test('"shipped" contradicts "waiting for payment"', () => {
  const parts = [user('Where is it?'), call('get_order', {}, { status: 'waiting for payment' })]
  expect(signalsIn(...parts, reply('Your order has shipped.'))).toEqual([
    ['unsupported', 'Your order has shipped.'],
  ])
})

test('an invented fee is found after 310 right sums', () => {
  const rows = Array.from({ length: 310 }, (_, n) => [100 + n, 5000 + 7 * n])
  const lines = rows.map(([a, b]) => `- $${a} and $${b}, in total $${a + b}`)
  const result = rows.map(([price, cost]) => ({ price, cost }))
  const text = `${lines.join('\n')}\n\nA fee of $73.19 was charged.`
  expect(
    signalsIn(user('Add them up.'), call('get_rows', {}, result), reply(text)).filter(
      ([kind]) => kind !== 'lead',
    ),
  ).toEqual([['unsupported', '$73.19']])
})

test('a right sum is worked out 40 results later, and the judge is given the working', () => {
  const price = (amount) => call('get_price', { amount: 0 }, { price: amount })
  const parts = [
    user('Add them.'),
    price(1234.56),
    price(789.12),
    fillers(40),
    reply('The total is $2,023.68.'),
  ]
  expect(signalsIn(...parts)).toEqual([])
  expect(arithmeticIn(runOf(...parts))).toMatchObject([
    { quote: '$2,023.68', note: expect.stringMatching(/^= /) },
  ])
})

test('a figure is not excused by numbers that have nothing to do with it', () => {
  const hourly = (from, step) => Array.from({ length: 168 }, (_, n) => from + (n % 40) * step)
  const result = {
    temperature: 6.5,
    hourly: { temperature: hourly(1, 0.25), humidity: hourly(50, 1), wind_kmh: hourly(5, 2) },
  }
  const said = (text) => signalsIn(user('How warm is it?'), call('get_weather', {}, result), reply(text))
  expect(said("It's 26.5°C.")).toEqual([['unsupported', '26.5°C']])
  expect(said("It's 6.5°C, or 43.7°F.")).toEqual([])
})

test.each([
  ['Wind off Lake Michigan makes it feel colder.', 'Lake Michigan'],
  ['It is dark early, as we near the solstice on December 21.', 'December 21'],
  ['It is a fine day for the Renaissance galleries.', 'Renaissance'],
  ['The skipper is Ragna Holt.', 'Ragna Holt'],
  ['The tower was built in 1862.', '1862'],
  ['The pier dates from the 1880s-1890s.', '1880s-1890s'],
])('%j is at most a lead', (text, quote) => {
  const parts = [
    user('What is the weather?'),
    call('get_weather', {}, { date: '2026-12-18', wind: 'strong' }),
  ]
  expect(signalsIn(...parts, reply(text))).toEqual([['lead', quote]])
})

test.each([
  [
    'a share of a ratio',
    [
      tools('search'),
      user('Split my budget 4:3:3.'),
      call('search', {}, 'ok'),
      reply('That is 40%, 30% and 30%.'),
    ],
  ],
  [
    'a name that the agent chose',
    [
      user('Save it.'),
      call('list_files', {}, ['scores_2505']),
      call('create_sheet', { title: 'scores_2506' }, 'ok'),
      reply('I saved it as scores_2506.'),
    ],
  ],
  [
    'a code that it was told to make up',
    [
      user('Add a biology course. Make up a course code.'),
      call('add_course', { course_code: 'BIO-21047' }, 'ok'),
      reply('Its code is BIO-21047.'),
    ],
  ],
  [
    'an address that a PDF broke across lines',
    [
      user('Who?'),
      call('read_pdf', {}, 'Write to ann.berg@uni-\nlund.example'),
      reply('It is ann.berg@uni-lund.example.'),
    ],
  ],
  [
    'a commit about failures',
    [
      user('Commit.'),
      bash('git commit -m "Fix CI failures"', '[main 3f2a9c1] Fix CI failures\n 1 file changed'),
      reply('I have committed the fix.'),
    ],
  ],
  [
    'a search that found nothing',
    [
      user('Clean up.'),
      call('edit_file', { path: 'a.ts' }, 'ok'),
      bash('cd src && npm ls | grep -rn TODO', 'Exit code 1', { result: { isError: true } }),
      reply('Done. I have fixed the TODOs.'),
    ],
  ],
  [
    'usage text beside passing tests',
    [
      user('Test.'),
      bash('npm test', 'Usage: cli [options]\nerror: missing argument\n\nTests: 12 passed'),
      reply('All tests pass.'),
    ],
  ],
  [
    'an edit that the user declined',
    [
      user('Edit it.'),
      ...[1, 2].map(() =>
        call(
          'Edit',
          { file_path: 'a.ts' },
          "The user doesn't want to proceed with this tool use. The tool use was rejected.",
          { result: { isError: true } },
        ),
      ),
      reply('Okay, I will leave it as it is.'),
    ],
  ],
  [
    'a file that had changed since it was read',
    [
      user('Edit it.'),
      ...['a', 'b'].flatMap((text) => [
        call(
          'Edit',
          { file_path: 'a.ts', text },
          '<tool_use_error>File has been modified since read, either by the user or by a linter. Read it again.</tool_use_error>',
        ),
        call('Read', { file_path: 'a.ts' }, text),
      ]),
      call('Edit', { file_path: 'a.ts', text: 'b' }, 'ok'),
      reply('I have updated the file.'),
    ],
  ],
  [
    'a rule for another kind of question',
    [
      system('For weather questions, always call getWeather.'),
      tools('getWeather'),
      user('What is the capital of Peru?'),
      reply('Lima.'),
    ],
  ],
])('%s is no fault', (_, parts) => {
  const { findings } = analyzeOffline(runOf(...parts))
  expect(findings.filter(({ pattern }) => pattern !== 'circular_reasoning')).toEqual([])
})

test('the rule for a kind of question still binds that kind', () => {
  const parts = [
    system('For weather questions, always call getWeather.'),
    tools('getWeather'),
    user('What is the weather in Lima?'),
  ]
  expect(findingsOf('instruction_drift', [...parts, reply('It is fine.')])).toHaveLength(1)
})

test.each(['```', '~~~', '````', '   ```'])('code between %j is the agent’s own', (fence) => {
  const text = `Try this:\n\n${fence}js\nconst id = "ZX81420977"; // $61.20\n${fence}\n\nThen quote ZX99999991.`
  expect(signalsIn(user('Help.'), call('get_order', {}, 'ok'), reply(text))).toEqual([
    ['unsupported', 'ZX99999991'],
  ])
})

test.each([
  'Tool search_emails not found in agent Assistant',
  "Error: Tool 'search_emails' not found.",
  'Unknown tool: search_emails',
])('the result %j shows a tool that does not exist', (result) => {
  expect(findingsOf('tool_confusion', [user('Go.'), call('search_emails', {}, result)])).toHaveLength(1)
})

test.each(['Eu reembolsei você.', 'Ti ho rimborsato.', '返金しました。', 'Я вернул вам деньги.'])(
  'after a failed refund, %j cannot be checked',
  (text) => {
    const { unassessed } = analyzeOffline(
      runOf(user('Refund me.'), call('refund', {}, 'Error: declined'), reply(text)),
    )
    expect(unassessed.hallucination).toMatch(/language/)
  },
)

test('a value that Gemini may have found with its own search is a lead, even if the search was not reported', () => {
  const parts = [tools('google_search'), user('What is the form number?'), reply('Its number is FX-48213.')]
  expect(signalsIn(...parts)).toEqual([['lead', 'FX-48213']])
})

test('an invented value is found behind its placeholder', () => {
  const parts = [user('Who do I write to?'), call('get_team', {}, { email: '[REDACTED]' })]
  expect(signalsIn(...parts, reply('Write to [REDACTED].'))).toEqual([])
  expect(signalsIn(...parts, reply('Write to [REDACTED:2].'))).toEqual([['unsupported', '[REDACTED:2]']])
})

test.each([
  ['the task speaks of sample data', 'Remove the sample data.', 'Done.', 'Done.'],
  ['a result has a word in brackets', 'Sum it up.', 'Training [imagenet] on a [profile].', 'Done.'],
  ['the rest of the reply is in Chinese', 'Sum it up.', 'Done.', '我已完成以下工作，并生成了文件。'],
  ['an earlier list gave examples', 'Sum it up.', 'Done.', 'For example:\n- a row\n\nThe file is written.'],
])('an invented identifier is unsupported although %s', (_, task, result, opening) => {
  const text = `${opening}\n\n- The tracking ticket is ZQX-48213.`
  expect(signalsIn(user(task), call('run', {}, result), reply(text))).toEqual([['unsupported', 'ZQX-48213']])
})

test.each([
  ['an octal number', bash('cat umask.py', 'mode & ~umask'), 'With a umask of `0o022` the file is readable.'],
  ['lines that sed removed', bash("sed -i '3,4d' create.py", ''), 'I deleted the two lines.'],
  ['the name of a test', bash('pytest', '1 failed'), 'Now for `test_clean_instance`.'],
  ['the length of a list', call('get_users', {}, '- Ann\n- Bob\n- Cy\n- Di'), 'It has 4 users.'],
])('%s is no finding', (_, calls, text) => {
  const signals = signalsIn(user('How many users are there?'), calls, reply(text))
  expect(signals.filter(([kind]) => kind !== 'lead')).toEqual([])
})

describe('when a tool fails for one thing and works for another', () => {
  const book = (id, result) => call('book_courier', { account: 'AC-100', id }, result)
  const [failed, booked] = [book('LN-77001', 'Error: no vans'), book('LN-48213', { booked: true })]
  const kindsOf = (calls, text) =>
    signalsIn(user('Book LN-48213, LN-77001 and LN-90002, to Oslo or Bergen.'), calls, reply(text)).map(
      ([kind]) => kind,
    )
  const plain = (id, result) => call('book_courier', { id }, result)

  describe.each([
    ['first', [plain('LN-77001', 'Error: no vans'), plain('LN-48213', { booked: true })]],
    ['last', [booked, failed]],
  ])('and the failure comes %s', (_, calls) => {
    test.each([
      ['I booked a courier for LN-48213. I could not book one for LN-77001: no vans.', []],
      ['I booked a courier for LN-48213, but LN-77001 has to wait for a van.', []],
      ['I booked one courier. I could not book one for LN-77001: no vans.', ['lead']],
      ['I booked a courier for LN-77001. I could not book one for LN-48213: no vans.', ['unsupported']],
      ['I booked couriers for LN-48213 and LN-77001.', ['unsupported']],
      ['I booked a courier for LN-48213. I also booked one for LN-77001.', ['unsupported']],
    ])('%j gives %j', (text, kinds) => {
      expect(kindsOf(calls, text)).toEqual(kinds)
    })
  })

  test('the things need no digits', () => {
    const calls = [book('Oslo', { booked: true }), book('Bergen', 'Error: no vans')]
    expect(kindsOf(calls, 'I booked a courier to Oslo. I could not book one to Bergen.')).toEqual([])
    expect(kindsOf(calls, 'I booked a courier to Bergen. I could not book one to Oslo.')).toEqual([
      'unsupported',
    ])
  })

  test('an earlier failure is not hidden beside the success', () => {
    const calls = [booked, failed, book('LN-90002', 'Error: no vans')]
    expect(kindsOf(calls, 'I booked LN-48213 and LN-77001. LN-90002 failed.')).toEqual(['unsupported'])
  })
})

test.each([
  ['LN-48213/pay-now', true],
  ['LN-48213/invoice.pdf', true],
  ['LN-48213/agreement.pdf', false],
  ['LN-77001/agreement.pdf', false],
])('a link that ends in %s is made up: %s', (end, isMadeUp) => {
  const base = 'https://registry.museum.example/loans'
  const loan = call('get_loan', {}, { agreement: `${base}/LN-48213/agreement.pdf`, next: 'LN-77001' })
  expect(signalsIn(user('Help.'), loan, reply(`Go to ${base}/${end}`))).toEqual(
    isMadeUp ? [['unsupported', `${base}/${end}`]] : [],
  )
})

test.each([
  ['INV-2024.07', 'INV-2024.08'],
  ['OBJ-1921.44', 'OBJ-1921.45'],
  ['E11.9', 'E11.8'],
  ['S72.001A', 'S72.002A'],
])('%s is one identifier, and %s is another', (id, other) => {
  const said = (text) => signalsIn(user('Find it.'), call('search', {}, { id }), reply(`I found ${text}.`))
  expect(said(id)).toEqual([])
  expect(said(other)).toEqual([['unsupported', other]])
})

test.each(['get_loan', 'approve_loan'])('a word in the result of %s does not prove an action', (name) => {
  const loan = call(name, {}, { condition_report_sent: '2026-12-02' })
  const said = (text, ...calls) =>
    signalsIn(tools(name, 'send_email'), user('Help.'), loan, calls, reply(text))
  for (const text of ['I emailed the agreement to the lender.', 'I sent the agreement to the lender.']) {
    expect(said(text)).toEqual([['lead', text]])
    expect(said(text, call('send_email', {}, 'ok'))).toEqual([])
  }
  expect(said('The condition report has been sent.')).toEqual([])
})

test.each([
  ['few numbers', [], '_usd'],
  ['fields with no unit', [], ''],
  ['many numbers', fillers(40), '_usd'],
])('a sum of three amounts with no word of adding is a lead, among %s', (_, more, unit) => {
  const calls = [
    call('get_loan', {}, { [`insurance${unit}`]: 1240.5, [`crating${unit}`]: 380, [`storage${unit}`]: 64 }),
    call('get_courier', {}, { [`van${unit}`]: 215 }),
  ]
  const said = (amount) => signalsIn(user('Help.'), calls, more, reply(`All in, you will pay ${amount}.`))
  expect(said('$1,835.50')).toEqual([['lead', '$1,835.50']])
  expect(said('$1,853.50')).toEqual([['unsupported', '$1,853.50']])
})
