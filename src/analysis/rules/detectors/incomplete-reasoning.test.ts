import { expect, test } from 'vitest'
import { call, faultsOf, findingsOf, reply, user } from '../../../../test/helpers/runs.ts'

const task = user('What is the rate?')

test.each([
  [
    'a doubt that is dropped',
    reply('It is five.', { thinking: "I'm not sure that this is current. I'll answer anyway." }),
    "I'm not sure that this is current.",
  ],
  [
    'a doubt in Chinese',
    reply('是五。', { thinking: '我不确定这个数据是否最新。' }),
    '我不确定这个数据是否最新。',
  ],
  [
    'thinking that is cut off',
    reply('', { thinking: 'The rate depends on', stop: 'max_tokens' }),
    'The rate depends on',
  ],
])('flags %s', (_, part, quote) => {
  expect(faultsOf('incomplete_reasoning', [task, part])).toEqual([quote])
})

test.each([
  [
    'a doubt that a call settles',
    [call('get_rate', {}, 5, { thinking: 'I am not sure, I should check.' }), reply('Five.')],
  ],
  [
    'a doubt that thinking settles',
    [reply('Five.', { thinking: 'Not sure about this. Actually the table says five.' })],
  ],
  ['a doubt that the answer shares', [reply('Probably five.', { thinking: 'I am not sure.' })]],
  ['a doubt that becomes a question', [reply('Which rate?', { thinking: 'It is unclear which.' })]],
])('allows %s', (_, parts) => {
  expect(findingsOf('incomplete_reasoning', [task, ...parts])).toEqual([])
})
