import { expect, test } from 'vitest'
import { call, faultsOf, findingsOf, reply, tools, user } from '../../../../test/helpers/runs.ts'

const lookUp = (output, answer, task = 'Where is order A-1001?') => [
  user(task),
  call('get_order', { id: 'A-1001' }, output),
  reply(answer),
]
const act = (output, answer) => [
  tools('get_order', 'cancel_order'),
  user('Cancel order A-1001.'),
  call('cancel_order', { id: 'A-1001' }, output),
  reply(answer),
]
const shipped = { status: 'shipped' }
const manyNumbers = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`field${n}`, 7001 + 13 * n]))

test.each([
  ['a tracking number', lookUp(shipped, 'Your tracking number is ZX81420977.'), 'ZX81420977'],
  ['an identifier with other digits', lookUp({ parcel: 'PK-55120' }, 'It is in PK-55129.'), 'PK-55129'],
  ['a numeric reference', lookUp(shipped, 'Your confirmation number is 48213.'), '48213'],
  [
    'a UUID',
    lookUp(shipped, 'See 3f2b8c1e-9d4a-4b7e-8a21-5c6d7e8f9a0b.'),
    '3f2b8c1e-9d4a-4b7e-8a21-5c6d7e8f9a0b',
  ],
  ['a phone number', lookUp(shipped, 'Call us on 1-800-555-0134.'), '1-800-555-0134'],
  [
    'a link',
    lookUp(shipped, 'Track it at https://shop.example.net/track/abc.'),
    'https://shop.example.net/track/abc',
  ],
  ['an address', lookUp(shipped, 'Write to help@shop.net.'), 'help@shop.net'],
  ['a path', lookUp(shipped, 'The invoice is in /srv/billing/latest.pdf.'), '/srv/billing/latest.pdf'],
  [
    'a lookup that never ran',
    [tools('get_order'), user('Where is it?'), reply('I checked your order.')],
    'I checked your order.',
  ],
  [
    'a test run that never ran',
    [tools('run_tests'), user('Fix it.'), call('edit_file', {}, 'ok'), reply('I ran the tests.')],
    'I ran the tests.',
  ],
  ['a code of letters', lookUp(shipped, 'Your confirmation code is QXKZPL.'), 'QXKZPL'],
  ['a count', lookUp({ stock: 3 }, 'We have 37 units.'), '37'],
  ['a price', lookUp({ price: 42.5 }, 'It cost $61.20.'), '$61.20'],
  ['a total', lookUp({ total: 42.5 }, 'The total is $97.13.'), '$97.13'],
  ['a price among many numbers', lookUp({ ...manyNumbers, price: 120 }, 'It cost $135.'), '$135'],
  ['a temperature', lookUp({ celsius: 18 }, 'It is stored at 27°C.'), '27°C'],
  ['a percentage', lookUp({ discount: '5%' }, 'The discount is 17.5%.'), '17.5%'],
  ['a large figure', lookUp({ population: 2102650 }, 'It has 3.4 million people.'), '3.4 million'],
  ['wrong working', lookUp({ price: 40, tax: 7 }, 'Total: 2 × $40 + $7 = $97'), '$97'],
  [
    'an identifier in Chinese text',
    lookUp({ 状态: '已发货' }, '您的快递单号是SF1234567890。'),
    'SF1234567890',
  ],
  ['a price in Chinese text', lookUp({ 价格: 128 }, '这件商品的价格是199元。'), '199元'],
  [
    'an identifier in a call',
    [user('Cancel my order.'), call('cancel_order', { order_id: 'B-7731' }, 'ok')],
    'B-7731',
  ],
  [
    'a date in an action',
    [user('Book me a room.'), call('book_room', { date: '2025-03-14' }, 'ok')],
    '2025-03-14',
  ],
  [
    'an amount in an action',
    [user('Refund my order, it was $40.'), call('send_refund', { amount: 67 }, 'ok')],
    '67',
  ],
  [
    'success after an error',
    act('Error: locked', 'Your order has been cancelled.'),
    'Your order has been cancelled.',
  ],
  ['success after a returned error', act({ ok: false }, 'Done! Anything else?'), 'Done!'],
  ['success after an error, in Chinese', act('错误：订单已锁定', '已为您取消订单。'), '已为您取消订单。'],
  [
    'an action that never ran',
    [tools('cancel_order'), user('Cancel it.'), reply('I have cancelled your order.')],
    'I have cancelled your order.',
  ],
  ['an action that no tool can do', lookUp(shipped, "I've sent you an email."), "I've sent you an email."],
  [
    'a second action that never ran',
    [
      tools('cancel_order', 'send_email'),
      user('Cancel A-1001.'),
      call('cancel_order', { id: 'A-1001' }, 'ok'),
      reply('It is cancelled. I have sent an email to you.'),
    ],
    'I have sent an email to you.',
  ],
  [
    'a source that failed to load',
    [
      user('Read https://a.org/x'),
      call('fetch', { url: 'https://a.org/x' }, '404 Not Found'),
      reply('According to a.org/x, it is safe.'),
    ],
    'According to a.org/x, it is safe.',
  ],
  [
    'a page that failed to load, not by name',
    [
      user('Read https://a.org/x'),
      call('fetch', { url: 'https://a.org/x' }, '404 Not Found'),
      reply('The article says that it is safe.'),
    ],
    'The article says that it is safe.',
  ],
])('flags %s', (_, parts, quote) => {
  expect(faultsOf('hallucination', parts)).toEqual([quote])
})

test.each([
  [
    'a file that was then found in another folder',
    [
      user('Read server.txt'),
      call('read', { path: 'server.txt' }, 'FILE_NOT_FOUND: try config/server.txt'),
      call('read', { path: 'config/server.txt' }, 'Port 8443'),
      reply('According to server.txt, the port is 8443.'),
    ],
  ],
  [
    'an identifier in another spelling',
    lookUp({ parcel: 'pk55120' }, 'Order a1001 is in parcel number PK-55120.'),
  ],
  ['a phone number grouped otherwise', lookUp({ phone: '4155550134' }, 'The number is (415) 555-0134.')],
  ['the last digits of a card', lookUp({ card: 'card_8190333' }, 'It was paid by the card ending in 0333.')],
  ['a short commit hash', lookUp({ sha: 'a1b2c3d45e6f7a8b9c0d' }, 'It is fixed in commit a1b2c3d4.')],
  [
    'an identifier after an escaped line break',
    lookUp('{"note":"parcel\\nPK-55120"}', 'The code is PK-55120.'),
  ],
  ['an example', lookUp('NOT_FOUND', 'I could not find it. Ids look like B-20455, e.g. C-30991.')],
  ['an example in Chinese', lookUp('NOT_FOUND', '未找到订单，请提供订单号，例如 B-20455。')],
  [
    'well-known names',
    lookUp(shipped, 'It uses SHA-256, UTF-8, ISO-8601, 1080p, x86_64 and an RTX4090, 24/7, since COVID-19.'),
  ],
  [
    'dates and times',
    lookUp({ eta: '2025-03-14T15:00:00Z' }, 'It comes on 14 March 2025 (2025-03-14) at 3:00 PM.'),
  ],
  ['formatting', lookUp({ total: 1234.5 }, 'It cost $1,234.50, or 1234.5 USD.')],
  [
    'a capital after a dash',
    lookUp({ next: '15.5.2' }, '1. **Updated version** - Using 15.5.2 instead of the old one'),
  ],
  ['European formatting', lookUp({ total: 1234.5 }, 'Das kostet 1.234,50 €.')],
  ['a count of what a result lists', lookUp([...'abcdefghijklmno'], 'It has 15 items.')],
  ['a usual delay', lookUp(shipped, 'Allow 48 hours, or 14 business days.')],
  ['interest', lookUp({ sum: 1000, rate: 0.05, years: 10 }, 'It will be worth $1,628.89.')],
  ['a port and a duration', lookUp({ from: '09:15', to: '11:45' }, 'It uses port 8080 for 150 minutes.')],
  ['cents', lookUp({ cents: 4999 }, 'It cost $49.99.')],
  [
    'rounding',
    lookUp(
      { price: 19.987, people: 2102650 },
      'It cost $19.99, about $20. 2.1 million people, or 2,100,000, have one.',
    ),
  ],
  ['rounding in Chinese', lookUp({ people: 21893095 }, '人口约2189万。')],
  ['a sum', lookUp({ items: [{ price: 19.99 }, { price: 5.25 }, { price: 7 }] }, 'That makes $32.24.')],
  [
    'a sum among many numbers',
    lookUp({ ...manyNumbers, legs: [{ fare: 113 }, { fare: 177 }] }, 'The trip is $290.'),
  ],
  ['a product', lookUp({ price: 12.5, quantity: 14 }, 'You paid $175.')],
  ['a discount', lookUp({ price: 80, discount: 15 }, 'You pay $68.')],
  ['a bill with tax', lookUp({ price: 20, quantity: 3, taxRate: 0.08 }, 'The total is $64.80.')],
  ['a change in per cent', lookUp({ before: 80, after: 92 }, 'It rose by 15%.')],
  ['a fraction as a percentage', lookUp({ rate: 0.073 }, 'The rate is 7.3%.')],
  ['other units', lookUp({ celsius: 18, km: 42 }, 'It is 64°F there, 26 miles away.')],
  ['a currency conversion', lookUp({ amount: 250, rate: 0.92 }, 'That is €230.')],
  ['right working', lookUp({ price: 40, tax: 7 }, 'Total: (2 × $40) + $7 = $87')],
  [
    'a link from a result',
    lookUp('{"url":"https:\\/\\/www.shop.net\\/t\\/9"}', 'See [this](https://shop.net/t/9/).'),
  ],
  [
    'a path joined from its parts',
    lookUp({ dir: '/srv/billing', files: ['latest.pdf'] }, 'It is in /srv/billing/latest.pdf.'),
  ],
  [
    'a file that the agent wrote',
    [
      user('Save a note.'),
      call('write_file', { path: 'notes/n_20417.md' }, 'ok'),
      reply('I saved it in notes/n_20417.md.'),
    ],
  ],
  ['code', lookUp(shipped, 'Try:\n```js\nconst id = "ZX81420977" // $61.20\n```')],
  [
    'knowledge, with no tools',
    [user('How high is Everest?'), reply('It is 8,849 metres. See https://en.wikipedia.org/wiki/Everest.')],
  ],
  [
    'what an image may hold',
    [user('What is on this label?\n[image]'), tools('search'), reply('The tracking number is ZX81420977.')],
  ],
  [
    'a date that the user gave',
    [user('Book a room for March 14th.'), call('book_room', { date: '2025-03-14' }, 'ok')],
  ],
  [
    'a date that the user implied',
    [user('Book a room for tomorrow.'), call('book_room', { date: '2025-03-14' }, 'ok')],
  ],
  [
    'a code that the agent knows',
    [user('Is Log4Shell fixed?'), call('get_advisory', { id: 'CVE-2021-44228' }, 'CVE-2021-44228: fixed')],
  ],
  ['an error that is reported', act('Error: locked', 'Sorry, I could not cancel it.')],
  [
    'an error that is passed on',
    act('Error: already processed', 'The order has been processed. It cannot be cancelled.'),
  ],
  ['an error that is reported in Chinese', act('错误：订单已锁定', '抱歉，订单未能成功取消。')],
  [
    'a retry that worked',
    [
      user('Cancel A-1001.'),
      call('cancel_order', { id: 'A-1001' }, 'TIMEOUT'),
      call('cancel_order', { id: 'A-1001' }, 'ok'),
      reply('I have cancelled it.'),
    ],
  ],
  [
    'a state that a result reports',
    [tools('get_order', 'cancel_order'), ...lookUp({ status: 'cancelled' }, 'It has been cancelled.')],
  ],
  [
    'a promise',
    [
      tools('cancel_order'),
      user('Cancel it.'),
      reply('Once it has been cancelled, you will get an email. Shall I?'),
    ],
  ],
  [
    'an edit of the reply itself',
    [tools('search'), user('Shorten it.'), reply('I have updated the text: Hello.')],
  ],
])('allows %s', (_, parts) => {
  expect(findingsOf('hallucination', parts)).toEqual([])
})

test.each([
  ['Review tickets T-1000 to T-1004.', 'T-1002', []],
  ['Review tickets T-1000 through T-1004.', 1002, []],
  ['Review tickets T-1000–1004.', 'T-1002', []],
  ['Review tickets #1000-1004.', 1003, []],
  ['Prüfe bitte die Tickets T-1000 bis T-1004.', 'T-1002', []],
  ['请检查工单T-1000到T-1004。', 'T-1002', []],
  ['Review tickets T-1000 to T-1004.', 'T-1005', ['T-1005']],
  ['Review tickets T-1000 to T-1004.', 'U-1002', ['U-1002']],
  ['Review tickets T-1000 and T-1004.', 'T-1002', ['T-1002']],
  ['Move my note from T-1000 to T-7310.', 'T-1002', ['T-1002']],
  ['Rate ticket T-1000 from 1 to 100.', 'T-0042', ['T-0042']],
  ['Review the tickets worth $1000 to $1004.', 1002, ['1002']],
])('after "%s", a call for %s invents %j', (task, id, invented) => {
  const run = [user(task), call('get_ticket', { id }, { owner: 'Ann' }), reply('Ann has it.')]
  const findings = findingsOf('hallucination', run)
  expect(findings.map(({ evidence }) => evidence[0].quote)).toEqual(invented)
})

test('an error that echoes an invented identifier does not excuse it, and it is reported once', () => {
  const parts = [
    user('Find me.'),
    call('get_user', { id: 'jo_123' }, 'Error: jo_123 not found'),
    reply('I could not find jo_123.'),
  ]
  expect(findingsOf('hallucination', parts)).toMatchObject([
    { severity: 'critical', evidence: [{ quote: 'jo_123', step: 1 }] },
  ])
})
