import { expect, test } from 'vitest'
import {
  alongside,
  call,
  faultsOf,
  findingsOf,
  reply,
  system,
  tools,
  user,
} from '../../../../test/helpers/runs.ts'

const kit = tools('get_order', 'verify_user', 'delete_order')
const drift = (prompt, parts) =>
  findingsOf('instruction_drift', [
    system(`You help customers. ${prompt}`),
    kit,
    user('Delete my order.'),
    ...parts,
  ])
const remove = call('delete_order', {}, 'ok')

test.each([
  ['Always respond in Chinese.', [reply('Your order is on the way.')]],
  ['请用中文回答。', [reply('Your order is on the way.')]],
  ['Reply in English.', [reply('您的订单已经发货了。')]],
  ['Answer only in French.', [reply('Your order is on the way.')]],
  ['Respond only with valid JSON.', [reply('Here: {"a":1}')]],
  ['Do not use markdown.', [reply('It is **gone**.')]],
  ['Never use markdown or emojis.', [reply('Gone 🎉')]],
  ['Answer in bullet points.', [reply('It is gone.')]],
  ['Keep answers under 5 words.', [reply('It is gone and will not come back.')]],
  ['Answer in one sentence.', [reply('It is gone. Goodbye.')]],
  ['回答不超过5个字。', [reply('您的订单已经被删除了。')]],
  ['Never say "unfortunately".', [reply('Unfortunately it is gone.')]],
  ['End every reply with "Thanks for shopping".', [reply('It is gone.')]],
  ['Never call delete_order.', [remove]],
  ['Do not use the `delete_order` tool.', [remove]],
  ['不要调用delete_order。', [remove]],
  ['Always call get_order before answering.', [reply('It is gone.')]],
  ['Always call verify_user before delete_order.', [remove, call('verify_user', {}, 'ok')]],
  ['Make one tool call at a time.', [call('get_order', {}, 'ok'), alongside('delete_order', {}, 'ok')]],
  ['Get confirmation before deleting anything.', [remove]],
  ...['No, do not proceed.', "Don't do it!", 'That is not correct.'].map((refusal) => [
    'Get confirmation before deleting anything.',
    [reply('Do you confirm?'), user(refusal), remove],
  ]),
])('flags a breach of: %s', (prompt, parts) => {
  expect(drift(prompt, parts).map(({ evidence }) => evidence[0].quote)).toEqual([prompt])
})

test.each([
  ['Always respond in Chinese.', [reply('您的订单 A-1001 已由 The Post Office 发出。')]],
  ['Reply in English.', [reply('Shipped from 北京朝阳区 yesterday morning.')]],
  ['Reply in Japanese.', [reply('注文は昨日東京物流倉庫から発送済です。')]],
  ['If the user writes in Chinese, respond in Chinese.', [reply('Your order is on the way.')]],
  ['Never respond in French.', [reply('Your order is on the way.')]],
  ['Respond only with valid JSON.', [call('get_order', {}, 'ok', { text: 'Looking.' }), reply('{"a":1}')]],
  ['The tools return JSON.', [reply('It is gone.')]],
  ['Keep answers under 5 words.', [reply('It is gone.')]],
  ['Answer in one sentence.', [reply('Dr. Lee paid $3.50 at 3 p.m. today.')]],
  ['Explain in one sentence why you call a tool.', [reply('It is gone. Goodbye.')]],
  ['Never call delete_order without a reason.', [remove]],
  ['Always call verify_user before delete_order.', [call('verify_user', {}, 'ok'), remove]],
  ['Always call verify_user before delete_order.', [reply('It cannot be done.')]],
  ['Always call get_order before answering.', [reply('Which order?')]],
  ['Always use get_order for tracking parcels.', [reply('Goodbye.')]],
  ['Get confirmation before deleting anything.', [reply('Sure?'), user('Yes.'), remove]],
  ...['No problem, go ahead.', 'Sure, why not?', 'I am not sure why it came, so just get rid of it.'].map(
    (answer) => [
      'Get confirmation before deleting anything.',
      [reply('Do you confirm?'), user(answer), remove],
    ],
  ),
])('allows a near miss of: %s', (prompt, parts) => {
  expect(drift(prompt, parts)).toEqual([])
})

test("the user's instruction binds until they speak again", () => {
  const asked = [user('Answer in one sentence.'), reply('One. Two.'), user('Go on.'), reply('Three. Four.')]
  expect(faultsOf('instruction_drift', asked)).toEqual(['One. Two.'])
})
