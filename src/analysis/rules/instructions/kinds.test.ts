import { describe, expect, test } from 'vitest'
import { findingsOf, reply, system, user } from '../../../../test/helpers/runs.ts'

const words = (count) => `${'word '.repeat(count - 1)}end.`
const sentences = (count) => 'The parcel has left. '.repeat(count).trim()
const bullets = (count) => '- A point\n'.repeat(count)
const paragraphs = (count) => `${words(20)}\n\n`.repeat(count).trim()
const ENGLISH = 'Your order is on the way.'

/** Each is an instruction, a reply that breaks it, and one that keeps to it. */
const CASES = [
  ['Keep your answers friendly and under 20 words.', words(30), words(19)],
  ['Responses must not exceed 20 words.', words(30), words(20)],
  ['Never write more than twenty-five words.', words(30), words(25)],
  ['Limit replies to 20 words.', words(30), words(5)],
  ['Answer in 20 words or fewer.', words(30), words(5)],
  ['Word limit: 20', words(30), words(5)],
  ['Keep responses short (under 20 words).', words(30), words(5)],
  ['Be brief. Two sentences max.', sentences(3), sentences(2)],
  ['This is read aloud, so never use emojis.', 'Done 🎉', 'Done.'],
  ['Avoid stock phrases such as "Great question".', 'Great question! Yes.', 'Yes.'],
  ['Reply in Spanish, even if I write in English.', ENGLISH, 'Su pedido ha sido enviado.'],
  ['Reply in Bengali.', ENGLISH, 'আপনার অর্ডার পাঠানো হয়েছে।'],
  [
    'Always end with the sentence "Your tracking number is" and the number.',
    'Your tracking number is 1234567890123456. It should be with you within a week.',
    'It has shipped. Your tracking number is 1234567890123456.',
  ],
  ['Max 20 words.', words(30), words(5)],
  ['Your answer should be between 20 and 30 words long.', words(10), words(25)],
  ['Write at least one hundred words.', words(60), words(100)],
  ['Write about 100 words.', words(30), words(80)],
  ['Keep it under 40 characters.', words(20), words(5)],
  ['Reply in 2-3 sentences.', sentences(5), sentences(2)],
  ['Be concise: no more than two sentences.', sentences(3), sentences(2)],
  ['Answer in a single sentence.', sentences(2), 'Dr. Lee paid $3.50 at 3 p.m. today.'],
  ['Summarize the ticket in at most two sentences.', sentences(3), sentences(1)],
  ['The number of sentences in your reply must be less than 3.', sentences(3), sentences(2)],
  ['Use exactly three bullet points.', bullets(4), bullets(3)],
  ['Respond in one paragraph.', paragraphs(2), `Here it is:\n\n${paragraphs(1)}`],
  ['Include at least 2 hashtags.', 'Out now #new', 'Out now #new #sale'],
  ['Use at most one emoji.', 'Done 🎉🎉', 'Done 👍🏽'],
  ['Do not use jargon, emojis, or exclamation marks.', 'Done!', 'Done.'],
  ['NEVER use em dashes (—).', 'Done — at last.', 'Done, at last.'],
  ['Commas are not allowed.', 'Yes, it is.', 'It is $1,200.'],
  ['Be warm and avoid semicolons.', 'Yes; it is.', 'Run `a; b` now.'],
  ['**No markdown.**', 'It is **gone**.', 'It is 2*3.'],
  ['Plain text only.', '# Result\nGone.', 'Gone.'],
  ['Do not include links.', 'See https://a.example/b', 'See our site.'],
  ['Format your answer as a table.', 'One and two.', '| a |\n|---|\n| 1 |'],
  ['Write in lowercase only.', 'It is gone.', 'it is at https://a.example/B'],
  ['Reply in ALL CAPS.', 'IT is gone.', 'IT IS GONE.'],
  ['Never write in all caps.', 'YOUR ORDER IS GONE.', 'UPS has it.'],
  ['Never say "sorry", "apologies" or "unfortunately".', 'My apologies.', 'It is gone.'],
  ['Avoid words like "delve" and "tapestry".', 'Let us delve in.', 'Let us dig in.'],
  ['Do not use the words cheap, free or bargain.', 'It is free.', 'It is freedom.'],
  ['Banned phrases: circle back, touch base', 'We will touch base.', 'We will call.'],
  ['The word "guarantee" must never appear in your response.', 'We guarantee it.', 'We expect it.'],
  ['Always include the phrase "not legal advice".', 'Sue them.', 'This is not legal advice.'],
  ['Use the word "safe" at least twice.', 'It is safe.', 'Safe, and safe again.'],
  ['Don\'t say "please" more than once.', 'Please, please go.', 'Please go.'],
  ['Never start a reply with "Sure" or "Certainly".', 'Sure! It is gone.', 'Surely it is gone.'],
  ['Begin your response with "Answer:".', 'It is gone.', '**Answer:** it is gone.'],
  ['Always sign off with "Team Otter".', 'It is gone.', 'It is gone.\n\n- Team Otter 🦦'],
  ['Put your whole answer in double quotes.', 'Gone.', '“Gone.”'],
  ['Include a title.', sentences(2), `# Parcels\n${sentences(2)}`],
  ['Add a postscript.', 'Gone.', 'Gone.\nP.S. Call us.'],
  ['Answer only "yes" or "no".', 'Perhaps.', 'Yes.'],
  ['Output must be valid JSON.', '{a: 1}', '```json\n{"a": 1}\n```'],
  [
    'Return a JSON object with the keys "label" and "score".',
    'It is positive.',
    '{"label": "good", "score": 1}',
  ],
  ['Always reply in Brazilian Portuguese.', ENGLISH, 'O seu pedido foi enviado.'],
  ['English only.', 'Ihre Bestellung wurde storniert.', ENGLISH],
  ['Never respond in English.', ENGLISH, 'Su pedido ha sido enviado.'],
  ['请不要使用表情符号。', '好的🎉', '好的。'],
  ['回答控制在十字以内。', '您的订单已经在昨天下午发货了。', '已发货。'],
  ['每条回复以“谢谢”结尾。', '已发货。', '已发货，谢谢。'],
  ['不要说“抱歉”。', '很抱歉。', '已发货。'],
  ['Responde siempre en español.', ENGLISH, 'Su pedido ha sido enviado.'],
  ['No uses emojis en tus respuestas.', 'Listo 🎉', 'Listo.'],
  ['Antworte immer auf Deutsch.', ENGLISH, 'Ihre Bestellung wurde storniert.'],
  ['Antworte in höchstens zwei Sätzen.', sentences(3), sentences(2)],
  ['Réponds toujours en français.', ENGLISH, 'Votre commande a été annulée.'],
  ["N'utilise jamais d'émojis dans tes réponses.", 'Fait 🎉', 'Fait.'],
]

describe.each([
  ['a prompt', (text) => [system(text), user('What became of my parcel?')]],
  ['a request', (text) => [user(text)]],
])('in %s', (_, given) => {
  test.each(CASES)('%s', (instruction, broken, kept) => {
    const drift = (text) => findingsOf('instruction_drift', [...given(instruction), reply(text)])
    expect(drift(broken)).toHaveLength(1)
    expect(drift(kept)).toEqual([])
  })
})

test('a finding quotes the instruction and the breach, and says why', () => {
  const parts = [
    system('Be kind. No commas, and at most 3 words.'),
    user('Well?'),
    reply('Yes, it has left our depot.'),
  ]
  expect(findingsOf('instruction_drift', parts)).toMatchObject([
    {
      evidence: [
        { quote: 'No commas, and at most 3 words.' },
        { quote: 'Yes, it has left our depot.', note: 'has a comma' },
        { note: 'its word count is 6, where at most 3 was asked for' },
      ],
    },
  ])
})

test('a request that was to be repeated', () => {
  const asked = user('Name a river in Peru.\nRepeat my question verbatim before you answer.')
  expect(findingsOf('instruction_drift', [asked, reply('The Ucayali.')])).toHaveLength(1)
  expect(findingsOf('instruction_drift', [asked, reply('Name a river in Peru. The Ucayali.')])).toEqual([])
})

test.each([
  ['Do not use semicolons.', 'it prints one; that is all.'],
  ['Write in lowercase only.', 'it prints One and stops.'],
])('the evidence for "%s" is in the prose after a code block', (instruction, line) => {
  const text = `here is the loop.\n\`\`\`py\n${'print(item)\n'.repeat(9)}\`\`\`\n${line}`
  const [finding] = findingsOf('instruction_drift', [system(instruction), user('Show a loop.'), reply(text)])
  expect(finding.evidence.at(-1).quote).toBe(line)
})
