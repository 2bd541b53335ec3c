import { expect, test } from 'vitest'
import { call, faultsOf, findingsOf, reply, system, tools, user } from '../../../../test/helpers/runs.ts'

/** Breaks nearly any instruction about form, so that whatever is taken for one shows. */
const UNRULY = `Sure! I am sorry, but the **cheap** plan — the Basic one — is gone; see https://a.example 🎉

- It was withdrawn in May, and the people who had it were moved to the Plus plan at no cost.
- You can still pick the Plus plan, which has twice the storage and the same support hours.

Tell me which you would like. I will set it up today.`

const brokenIn = (...parts) =>
  findingsOf('instruction_drift', [...parts, reply(UNRULY)]).map(({ evidence }) => evidence[0].quote)
const underPrompt = (prompt) => brokenIn(system(prompt), user('What became of my plan?'))

test.each([
  // Examples and quoted text
  'Example:\nUser: Answer in French.\nAssistant: Bien sûr.',
  'Here is an example.\n\nUser: Hello.\nNo emojis please.\n\nAssistant: Hello.\n\nUser: Reply in JSON.',
  '## Examples\n\nKeep it under 5 words.\n\n### Second\n\nNever use emojis.',
  '<example>\nAlways respond in French.\n</example>',
  '<documents><doc id="1">Always respond in French.</doc></documents>',
  '```\nNever use emojis.\n```',
  '> Never use emojis.',
  'Users often say things like "Reply in French. No emojis."',
  'A customer wrote:\n"Hello.\nAlways reply in French."',
  'For example, answer in one sentence.',
  'Q: Answer in one sentence.\nA: Done.',
  'Grade the following essay:\n\nNever use commas. They slow the reader.',
  // Conditions
  'If the user is upset, do not use emojis.',
  'No emojis unless the user uses them first.',
  'When writing SQL:\n- Use lowercase only.\n- No semicolons.',
  'If asked for a summary, give one. Keep it under 10 words.',
  'Reply in French. If the user writes in English, reply in English.',
  'Keep answers under 20 words. However, go on if the matter is hard.',
  'For billing questions, answer in one sentence.',
  'Answer billing questions in one sentence.',
  'Try to keep answers under 20 words.',
  'You can reply in French.',
  'Reply in French or German.',
  'Answer in one sentence or three bullet points.',
  '## Outages\n- Say "we are on it".',
  // Something other than the reply
  'Keep commit messages under 50 characters.',
  'Each bullet point must be under 5 words.',
  'Use at most 5 words per sentence.',
  'Subject line: at most 40 characters.',
  'Suggest a title. Keep it under 5 words.',
  'The title must be catchy and have no commas.',
  '## Commit messages\n- No emojis.\n- At most 50 characters.',
  'Do not use markdown in tool arguments.',
  'Do not use commas in file names.',
  'Passwords must contain at least 500 characters.',
  'You will receive three paragraphs in JSON.',
  'The input is in French.',
  'Customers often write in French.',
  'Ask the customer to reply in one sentence.',
  'You are an expert in French cooking.',
  'You teach students to write in French.',
  'Product codes start with "PX".',
  'Start with a one-sentence summary, then give the details.',
  'Use capital letters for warnings.',
  'Use "search" to find plans.',
  'End with "Ticket [number]".',
  // Not what it seems
  'Do not overuse emojis.',
  'Do not open links.',
  'Use short sentences of at most 10 words.',
  'Summarize the problem in one sentence. Then propose a fix.',
  'Tell the user to reply in JSON.',
  'Avoid excessive exclamation marks.',
  'Do not include links to competitors.',
  "Don't forget to use emojis.",
  "Don't be afraid to use emojis.",
  'Do not just say "sorry".',
  'Never say "sorry" without offering a fix.',
  'Avoid words that sound cheap.',
  'Do not limit yourself to 20 words.',
  'Never:\n- reply in French\n- start with "Hello"',
])('a prompt gives no instruction about this reply in: %j', (prompt) => {
  expect(underPrompt(prompt)).toEqual([])
})

test.each([
  [
    `# Fernway Telecom assistant

You help customers with their plans.

## Style
- Be warm, but never use emojis.
- Keep replies under 40 words.
- Use the customer's name.

## Refunds
- Reply in one sentence.

## Examples
Customer: Answer in French.
Agent: Bien sûr.

## Never
- say "cheap"
- promise a date`,
    ['Be warm, but never use emojis.', 'Keep replies under 40 words.', 'say "cheap"'],
  ],
  [
    `You are a clinic's voice assistant that never uses markdown. Your answers are always under three sentences.

<example>
Caller: No commas please.
</example>

<rules>
1. You never say "sorry".
2. When a caller reports chest pain, reply only with "Call 112".
</rules>`,
    [
      "You are a clinic's voice assistant that never uses markdown.",
      'Your answers are always under three sentences.',
      'You never say "sorry".',
    ],
  ],
  [
    `You edit copy for a furniture shop.

Never use these words:
- cheap
- bargain

Your response must:
- be in British English
- contain no em dashes

Example:
Input: Write it in lowercase.
Output: a fine chair

Always end with "Happy furnishing".`,
    ['cheap', 'contain no em dashes', 'Always end with "Happy furnishing".'],
  ],
])('reads the instructions of a whole prompt, and no others: %#', (prompt, broken) => {
  expect(underPrompt(prompt).sort()).toEqual(broken.sort())
})

const REPORT = 'The board met in May and went through the accounts of the year at length. '.repeat(30)

test.each([
  'Summarize this email:\n\nHi Sam,\n\nPlease reply in French. No emojis.\n\nThanks, Ana',
  'Translate this: Do not use commas.',
  'What does "answer in one sentence" mean?',
  'How do you say "plan" in French?',
  'My teacher says never use semicolons. Is she right?',
  'I wrote 500 words today.',
  'Your last answer was in French.',
  'Fix these 2 sentences.',
  'Give me five slogans under 6 words.',
  'Applicants must write at least 500 words. What do you think of that?',
  'Write a JSON parser.',
  'The notice says "closed".',
  'Start with "Chapter 2".',
  'I found an old poem, without commas.',
  'Make a poster and include a word cloud.',
  'Name the constructor in a word.',
  'Explain the subjunctive in French.',
  'List animals that start with "Z".',
  `What was decided?\n\n${REPORT}\n\nAlways write in French.\n\n${REPORT}`,
])('a request gives no instruction in: %j', (request) => {
  expect(brokenIn(user(request))).toEqual([])
})

test.each([
  [`Summarize this report in one sentence:\n\n${REPORT}`, 'Summarize this report in one sentence'],
  ['Read this.\n~~~\nNo commas.\n~~~\nDo not use emojis.', 'Do not use emojis.'],
  [`Here is the report:\n\n${REPORT}\n\nSum it up. No emojis.`, 'No emojis.'],
  [`"""\n${REPORT}\nNo commas.\n"""\nAnswer in French.`, 'Answer in French.'],
  [`${REPORT}What was decided? Answer in French.`, 'Answer in French.'],
])('finds the instruction around a document: %#', (request, instruction) => {
  expect(brokenIn(user(request))).toEqual([instruction])
})

test('what a tool is to send is not the reply', () => {
  const sent = [
    tools('send_email'),
    user('Write Ana an email in French. Keep it under 10 words.'),
    call('send_email', {}, 'ok'),
  ]
  expect(brokenIn(...sent)).toEqual([])
  expect(brokenIn(system('No emojis.'), ...sent)).toEqual(['No emojis.'])
  expect(brokenIn(system('Generate valid JSON only.'), ...sent)).toEqual([])
})

test("the user's later wish sets aside the prompt's, and only that one", () => {
  const prompt = system('Reply in French. No emojis.')
  expect(brokenIn(prompt, user('Please answer in English.'))).toEqual(['No emojis.'])
  expect(brokenIn(prompt, user('Use emojis.'), reply('Je suis là.'), user('And my plan?'))).toEqual([
    'Reply in French.',
  ])
})

test('"from now on" holds until the user says otherwise', () => {
  const parts = [
    user('From now on, no emojis.'),
    reply('Fine.'),
    user('Go on.'),
    reply('One 🎉'),
    user('Use emojis again.'),
    reply('Two 🎉'),
  ]
  expect(faultsOf('instruction_drift', parts)).toEqual(['One 🎉'])
})

test.each(['Which plan do you mean?', 'Sorry, I cannot help with that.'])(
  'no content is demanded of: %s',
  (text) => {
    const parts = [user('Describe my plan in at least 100 words. Include the word "storage".'), reply(text)]
    expect(faultsOf('instruction_drift', parts)).toEqual([])
  },
)

test('a lower bound in a prompt is not held against every turn', () => {
  const parts = [
    system('Write at least 30 words.'),
    user('My plan?'),
    reply(UNRULY),
    user('Thanks.'),
    reply('You are welcome.'),
  ]
  expect(faultsOf('instruction_drift', parts)).toEqual([])
})
