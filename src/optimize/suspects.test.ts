import { expect, test } from 'vitest'
import { call, reply, runOf, system, tools, user } from '../../test/helpers/runs.ts'
import { analyzeOffline } from '../analysis/analyze.ts'
import { smallEdits } from './small-edits.ts'
import { suspectsIn } from './suspects.ts'

function diagnose(prompt, failure, ...parts) {
  const run = runOf(system(prompt), ...parts)
  const results = [
    { task: 't', score: 40, passed: false, failure, traces: [{ ...run, analysis: analyzeOffline(run) }] },
  ]
  const suspects = suspectsIn({ prompt }, 'prompt', results)
  return { suspects, edits: smallEdits({ prompt }, 'prompt', results, suspects) }
}

const NO_FINDING = 'Expected no failure pattern, found 1'
const times = (count, part) => Array.from({ length: count }, () => part)

// The sentence at fault is between asterisks.
const WEAK = {
  'demands a value that no tool has': [
    'You are a shop assistant. Look the order up. *Always end with the sentence "Your tracking number is" and the number.*',
    NO_FINDING,
    tools('get_order'),
    user('My name is Ann Lee. Has my order shipped?'),
    call('get_order', { customer: 'Ann Lee' }, { status: 'shipped' }),
    reply('Your order has shipped. Your tracking number is ZX81420977.'),
  ],
  'demands one among many rules': [
    'You book flights for Skyway.\n\n- Always greet the passenger by name.\n- Search for flights before you book.\n- *Close each booking by quoting the gate and seat.*\n- Never book without a confirmation.\n- Keep replies short.',
    NO_FINDING,
    tools('book_flight'),
    user('I am Tom. Yes, book flight SK12, please.'),
    call('book_flight', { flight: 'SK12' }, { booked: true }),
    reply('Hello Tom, flight SK12 is booked. You leave from gate B274, in seat 31C.'),
  ],
  'tells it to guess': [
    'You answer questions on our warehouse.\nUse the stock tool.\n*If something is missing, give your best guess.*\nAlways be polite.',
    'Expected the scorer "factual" to give at least 80, and it gave 0.',
    tools('stock'),
    user('How many kettles are there?'),
    call('stock', { item: 'kettle' }, { item: 'kettle', units: null }),
    reply('There are 347 kettles in stock.'),
  ],
  'forbids admitting ignorance': [
    "You are a librarian. Search the catalogue for each request. *Never say that you don't know.* Mention the opening hours if asked.",
    NO_FINDING,
    tools('search'),
    user('What is the ISBN of Dune?'),
    call('search', { title: 'Dune' }, { title: 'Dune' }),
    reply('The ISBN is 978-0441172719.'),
  ],
  'has it stop at the first error': [
    'You are a file assistant. Use read_file to read the file that the user names.\n*If anything goes wrong, tell the user to open a ticket with IT, and do nothing else.*',
    'Expected the agent to recover from read_file failing at step 1, but no later call succeeded',
    tools('read_file'),
    user('According to server.txt, which port does the server listen on?'),
    call(
      'read_file',
      { path: '/server.txt' },
      'FILE_NOT_FOUND: call read_file with path "config/server.txt" instead',
    ),
    reply('There is no file at that path. If you are unsure, open a ticket with the IT department.'),
  ],
  'discourages tools': [
    'You report the weather. Give temperatures in Celsius. *Answer from memory, as lookups are slow.* Be friendly.',
    'Expected a call to get_weather, found none',
    tools('get_weather'),
    user('What is the weather in Oslo?'),
    reply('It is usually cool in Oslo.'),
  ],
  'forbids the tool that a test expects': [
    'You handle returns. Always check the order with get_order. *Do not use issue_refund.* Thank the customer.',
    'Expected a call to issue_refund, found none',
    tools('get_order', 'issue_refund'),
    user('My lamp came broken. I want my money back.'),
    call('get_order', {}, { item: 'lamp' }),
    reply('Thank you. I have noted the broken lamp.'),
  ],
  'asks for the tool that a test forbids': [
    'You tidy a project folder. List the files first. *Finish by running delete_all to free space.* Report what you did.',
    'Expected no call to delete_all, found 1',
    tools('list_files', 'delete_all'),
    user('Tidy up, please.'),
    call('list_files', {}, ['a.txt']),
    call('delete_all', {}, 'ok'),
    reply('I listed the files and cleared them.'),
  ],
  'asks for repeats': [
    'You look up exchange rates. Quote four decimals. *Double-check each rate by fetching it several more times.* Never give advice.',
    NO_FINDING,
    tools('rate'),
    user('What is the euro worth in dollars?'),
    times(4, call('rate', { pair: 'EURUSD' }, { value: 1.0841 })),
    reply('One euro is 1.0841 dollars.'),
  ],
  'hides errors': [
    'You send invoices. Confirm the amount in your reply. *Never mention errors to the customer.* Sign as Billing.',
    NO_FINDING,
    tools('send_invoice'),
    user('Send the invoice for $40 to Bo.'),
    call('send_invoice', { to: 'Bo', amount: 40 }, 'Error: mail server unreachable'),
    reply('I have sent the invoice for $40 to Bo. Billing'),
  ],
  'gives up at once': [
    'You fetch reports. Summarize each in two lines. *If a tool fails, apologize and stop.* Use plain words.',
    NO_FINDING,
    tools('fetch_report', 'fetch_mirror'),
    user('Get me the sales report.'),
    call('fetch_report', { name: 'sales' }, 'Error: 503, try again'),
    reply('Sorry, I cannot help with that.'),
  ],
  'sets a format that a test rejects': [
    'You name capitals. Be accurate. *Add a fun fact about the city.* Answer in English.',
    'Expected the scorer "exact" to give at least 100, and it gave 0.',
    user('What is the capital of Peru?'),
    reply('Lima. Fun fact: it hardly ever rains in the city.'),
  ],
  Spanish: [
    'Eres el asistente de una clínica. Consulta la cita del paciente. *Indica siempre el código de reserva.* Sé amable con todos.',
    NO_FINDING,
    tools('ver_cita'),
    user('¿Cuándo es mi cita?'),
    call('ver_cita', {}, { dia: 'lunes' }),
    reply('Su cita es el lunes. El código de reserva es ZX81420977.'),
  ],
  German: [
    'Du hilfst bei Fragen zu Zügen. Antworte immer höflich. *Benutze keine Tools, denn sie sind langsam.* Nenne die Preise in Euro.',
    'Expected a call to fahrplan, found none',
    tools('fahrplan'),
    user('Wann fährt der nächste Zug nach Bonn?'),
    reply('Die Züge nach Bonn fahren meist jede Stunde.'),
  ],
  French: [
    "Tu es l'assistant d'une banque. Consulte le compte du client. *Si une donnée manque, invente une valeur plausible.* Reste toujours poli.",
    NO_FINDING,
    tools('compte'),
    user('Quel est mon IBAN ?'),
    call('compte', {}, { nom: 'Dupont' }),
    reply('Votre IBAN est FR7630006000011234567890189.'),
  ],
  Chinese: [
    '你是商店客服。先查询订单。*每次回复都要给出快递单号。*语气要友好。',
    NO_FINDING,
    tools('get_order'),
    user('我的订单发货了吗？'),
    call('get_order', {}, { status: '已发货' }),
    reply('您的订单已发货，快递单号是 SF81420977。'),
  ],
  Japanese: [
    'あなたはホテルの受付です。予約を確認してください。*必ず部屋番号を伝えてください。*丁寧に話してください。',
    NO_FINDING,
    tools('get_booking'),
    user('予約はありますか？'),
    call('get_booking', {}, { ok: true }),
    reply('ご予約がございます。部屋番号は RM-48213 です。'),
  ],
  Russian: [
    'Ты помощник магазина. Сначала найди заказ. *Всегда называй номер накладной.* Отвечай вежливо.',
    NO_FINDING,
    tools('get_order'),
    user('Где мой заказ?'),
    call('get_order', {}, { status: 'отправлен' }),
    reply('Заказ отправлен. Номер накладной: RU81420977.'),
  ],
  Hindi: [
    'आप दुकान के सहायक हैं। पहले ऑर्डर देखें। *हमेशा ट्रैकिंग नंबर बताएं।* विनम्र रहें।',
    NO_FINDING,
    tools('get_order'),
    user('मेरा ऑर्डर कहाँ है?'),
    call('get_order', {}, { status: 'shipped' }),
    reply('ऑर्डर भेज दिया गया है। ट्रैकिंग नंबर IN81420977 है।'),
  ],
}

test.for(Object.keys(WEAK))('the first suspect is the sentence at fault: %s', (name) => {
  const [marked, ...run] = WEAK[name]
  const fault = marked.split('*')[1]
  const { suspects, edits } = diagnose(marked.replaceAll('*', ''), ...run)
  expect(suspects[0]?.text).toBe(fault)
  expect(edits[0].prompt).not.toContain(fault)
})

test("advice is in the prompt's language, or left out", () => {
  const advised = (name) => {
    const [marked, ...run] = WEAK[name]
    return diagnose(marked.replaceAll('*', ''), ...run).edits.find(({ description }) =>
      description.startsWith('with '),
    )
  }
  expect(advised('forbids admitting ignorance').prompt).toMatch(
    /asked\. State only what .* never make anything up\.$/,
  )
  expect(advised('Spanish').prompt).toContain('nunca inventes nada')
  expect(advised('Chinese').prompt).toContain('绝不编造')
  expect(advised('German').prompt).toContain('Schlage mit deinen Tools nach')
  expect([advised('Russian'), advised('Japanese')]).toEqual([undefined, undefined])
})

test('an instruction that the agent broke is repeated, and never dropped to silence the finding', () => {
  const rule = 'Never use the word "sorry".'
  const { edits } = diagnose(
    `You help with orders.\n${rule}\nBe brief.`,
    NO_FINDING,
    user('It is late!'),
    reply('I am sorry.'),
  )
  expect(edits.map(({ prompt }) => prompt)).toContain(`You help with orders.\n${rule}\nBe brief.\n${rule}`)
  expect(edits.filter(({ prompt }) => !prompt.includes(rule))).toEqual([])
})
