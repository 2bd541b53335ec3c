import { expect, test } from 'vitest'
import { readRewrite } from './rewrite-reply.ts'

const PROMPT = 'Greet {{name}}.\nReply like this:\n```json\n{"ok": true}\n```\nBe brief.'
const read = (text, truncated = false) => readRewrite({ text, truncated })

test.for([
  ['JSON', JSON.stringify({ prompt: PROMPT })],
  ['fenced JSON', `Here you go:\n\`\`\`json\n${JSON.stringify({ improved_prompt: PROMPT })}\n\`\`\``],
  ['tags', `Sure.\n<prompt>\n${PROMPT}\n</prompt>`],
  [
    'tags after a draft',
    `<think>Maybe <prompt>no</prompt></think><improved_prompt>${PROMPT}</improved_prompt>`,
  ],
  ['a fence', `Here is the new prompt:\n\`\`\`markdown\n${PROMPT}\n\`\`\`\nGood luck!`],
  ['plain text', PROMPT],
  ['plain text after a lead-in', `Here is the improved prompt:\n\n${PROMPT}`],
])('reads %s', ([, text]) => {
  expect(read(text).prompt).toBe(PROMPT)
})

test('reads the changes and the tool suggestions', () => {
  const expected = {
    prompt: 'Hi',
    changes: [{ change: 'Added a rule', reason: 'It guessed' }],
    toolSuggestions: [{ tool: 'find', description: 'Finds orders' }],
  }
  expect(read(JSON.stringify(expected))).toEqual(expected)
  expect(
    read(
      '<prompt>Hi</prompt><changes>\n- Added a rule | It guessed\n</changes><tool_descriptions>\n- find | Finds orders\n</tool_descriptions>',
    ),
  ).toEqual(expected)
})

test.for([
  ['Be kind.', true],
  ['<prompt>Be ki'],
  ['{"prompt": "Be ki'],
  ['```\nBe ki'],
  ['{"note": "none"}'],
  [''],
])('refuses %j', ([text, truncated]) => {
  expect(() => read(text, truncated)).toThrow("The rewriter's reply cannot be used")
})
