import { expect, test } from 'vitest'
import { looksLikeError } from './looks-like-error.ts'

test.each([
  'FILE_NOT_FOUND',
  'Error: no such user',
  '"Error: no such user"',
  'Order A-1001 not found',
  'PermissionDenied',
  'HTTPError: 500',
  '503 Service Unavailable',
  'ENOENT: no such file',
  'Traceback (most recent call last):',
  'Request timed out after 30 s',
  'Rate limit exceeded',
  'Could not connect to the database',
  '<tool_use_error>No such file</tool_use_error>',
  '查询失败：超时',
  '订单不存在',
  '{"error":"gone"}',
  { error: { code: 1 } },
  { ok: false },
  { status: 404, message: 'Gone' },
  { errors: [{ message: 'bad query' }], data: null },
])('%j is an error', (output) => {
  expect(looksLikeError(output)).toBe(true)
})

test.each([
  '',
  'No errors found',
  'Error handling is covered in chapter 3',
  `Unable to sleep, she wrote ${'all night long '.repeat(20)}`,
  'Forbidden City tickets are on sale',
  '404 people came',
  '失败是成功之母',
  { error: null, rows: [] },
  { errors: [] },
  { errors: ['unused variable'], file: 'a.ts' },
  { status: 'failed', job: 'nightly' },
  { code: 404, name: 'Atlanta' },
  null,
])('%j is not', (output) => {
  expect(looksLikeError(output)).toBe(false)
})
