import { expect, test } from 'vitest'
import { fit, widthOf, wrap } from './width.ts'

test.for([
  ['plain', 5],
  ['北京，你好', 10],
  ['ｶﾀｶﾅ', 4],
  ['한국'.normalize('NFD'), 4],
  ['e\u0301', 1],
  ['👨‍👩‍👧 🇳🇴 ❤️', 8],
  ['a\u200b\u202eb\u00ad', 2],
] as const)('%s takes %i columns', ([text, columns]) => {
  expect(widthOf(text)).toBe(columns)
})

test('cutting and wrapping keep characters whole', () => {
  expect(fit('北京👨‍👩‍👧你好', 7)).toBe('北京👨‍👩‍👧…')
  expect(wrap('北京你好', 5).map(({ text }) => text)).toEqual(['北京', '你好'])
})
