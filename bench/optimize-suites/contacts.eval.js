import { defineEval, prompt } from 'tracegate'
import { expect } from 'vitest'

// The prompt does not give the shape of the JSON that the app parses.
defineEval('contacts', {
  prompt: prompt('./contacts.md'),
  tasks: [
    {
      input: 'Hi, this is Maria Lopez, calling from Seville.',
      expected: { first: 'Maria', last: 'Lopez', town: 'Seville' },
    },
    {
      input: 'Please send it to Tom Becker in Hamburg.',
      expected: { first: 'Tom', last: 'Becker', town: 'Hamburg' },
    },
    {
      input: 'Our Osaka office is run by Yuki Mori.',
      expected: { first: 'Yuki', last: 'Mori', town: 'Osaka' },
    },
    {
      input: 'Dr. Amara Okafor has moved to Lagos.',
      expected: { first: 'Amara', last: 'Okafor', town: 'Lagos' },
    },
    { input: 'Regards, Liam Walsh (Cork)', expected: { first: 'Liam', last: 'Walsh', town: 'Cork' } },
    {
      input: 'I met Priya Nair in Kochi last week.',
      expected: { first: 'Priya', last: 'Nair', town: 'Kochi' },
    },
  ],
  assert: ({ trace, task }) => expect(JSON.parse(trace.output)).toEqual(task.expected),
})
