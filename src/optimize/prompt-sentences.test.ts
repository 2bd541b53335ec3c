import { expect, test } from 'vitest'
import { sentencesIn, withSentence } from './prompt-sentences.ts'

const without = (prompt) =>
  sentencesIn(prompt)
    .find(({ text }) => text.includes('Bad'))
    ?.without()

test.for([
  ['One. Bad one. Two.\n', 'One. Two.\n'],
  ['One. Bad one.\nTwo.', 'One.\nTwo.'],
  ['One.\n\nBad one.\n\nTwo.\n', 'One.\n\nTwo.\n'],
  ['One.\n\nBad one.\n', 'One.\n'],
  ['Bad one.\n\nTwo.', 'Two.'],
  ['One. Bad things, e.g. Paris, cost 1.5 euros. Two.', 'One. Two.'],
  ['One. Say "Hello. Bad day?" first. Two.', 'One. Two.'],
  ['One. Bad sentences may be\nwrapped over lines. Two.', 'One. Two.'],
  ['Be kind\nBad line\nBe brief', 'Be kind\nBe brief'],
  ['Rules:\n- One.\n- Bad one\n  goes on.\n- Two.', 'Rules:\n- One.\n- Two.'],
  ['- Bad one. Two.\n- Three.', '- Two.\n- Three.'],
  [
    '1. One.\n2. Bad one.\n3. Two.\n   - Sub.\n4. Three.\n\nNext:\n1. Own.',
    '1. One.\n2. Two.\n   - Sub.\n3. Three.\n\nNext:\n1. Own.',
  ],
  ['\n    One.\n    Bad one.\n    Two {x}.\n  ', '\n    One.\n    Two {x}.\n  '],
  ['Hi {{name}}. Bad one.\n```\ncode.\n```', 'Hi {{name}}.\n```\ncode.\n```'],
  ['<rules>\nOne.\nBad one.\n</rules>', '<rules>\nOne.\n</rules>'],
  ['一。Bad 二。三。', '一。三。'],
])('drops a sentence from %j', ([prompt, expected]) => {
  expect(without(prompt)).toBe(expected)
})

test.for([
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a prompt's own placeholder
  ...['{{x}}', '{x}', '${x}', '${f({ a: 1 })}', '{% if x %}', '%(x)s', '%s', '$USER', '<%= x %>'].map(
    (mark) => `One. Bad ${mark} one. Two.`,
  ),
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a prompt's own placeholder
  'One.\n${items.map((item) => `\nBad one.\n`)}\nTwo.',
  'One.\n```\nBad one.\n```',
  'One.\n~~~js\nok\n\nBad one.',
  'One.\n````\n```\nBad one.\n```\n````',
  '- One.\n  ```\n  Bad one.\n  ```',
  'One.\nTwo.\n\n    Bad one.\n',
  'One.\n\n    Bad one.\n',
  'One. <!-- keep -->Two.\nBad one.\n<!-- /keep -->',
  '# Bad heading\nOne.',
  '| Bad | row |\n|---|---|',
  'Bad rules:\n- One.',
  'Rules:\n- Bad one.\n\nTwo.',
  '- Bad parent.\n  - Child.',
  '1. Bad one.\n2. Two.\n3. Go back to step 2.',
  'One. Bad <b>one. Two</b>.',
  '{ "rule": "One. Bad one." }',
  '---\ntitle: Bad one\n---\nOne.',
])('leaves %j whole', (prompt) => {
  expect(without(prompt)).toBeUndefined()
})

test('says where each sentence is', () => {
  expect(sentencesIn('# Title\nOne. Two.\n\n- Three.').map(({ place }) => place)).toEqual([
    'sentence 1 of line 2',
    'sentence 2 of line 2',
    'line 4',
  ])
})

test.for([
  ['One.', 'One. New one.'],
  ['One.\n', 'One.\nNew one.\n'],
  ['- One.\n- Two.\n', '- One.\n- Two.\n\nNew one.\n'],
  ['One.\n```\ncode\n```', 'One.\n```\ncode\n```\n\nNew one.'],
  ['One.\n\n```\nnever closed', 'One.\n\nNew one.\n\n```\nnever closed'],
  ['One.\n\nQuestion: {input}\nAnswer:', 'One.\n\nNew one.\n\nQuestion: {input}\nAnswer:'],
  ['One.\n\nThe notes:\n\n{{notes}}', 'One.\n\nNew one.\n\nThe notes:\n\n{{notes}}'],
  ['\n  One.\n  Two.\n', '\n  One.\n  Two.\n  New one.\n'],
  ['{ "rule": "One." }', undefined],
])('adds a sentence to %j', ([prompt, expected]) => {
  expect(withSentence(prompt, 'New one.')).toBe(expected)
})
