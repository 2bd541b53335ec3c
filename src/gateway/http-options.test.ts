import { expect, test } from 'vitest'
import { isListed } from './http-options.ts'

test.for([
  ['api.example', 'https://api.example/v1', true],
  ['API.example', 'http://api.example:8080/', true],
  ['api.example:443', 'https://api.example/', true],
  ['api.example:8080', 'https://api.example/', false],
  ['api.example', 'https://api.example.org/', false],
  ['example', 'https://api.example/', false],
  ['https://api.example', 'https://api.example.org/', false],
  ['https://api.example', 'http://api.example/', false],
  ['https://api.example/v1/search', 'https://api.example/v1/search?q=a', true],
  ['api.example/v1', 'https://api.example/v2', false],
  ['[::1]', 'http://[::1]:3000/', true],
  [/\/v1\/search/g, 'https://api.example/v1/search', true],
])('%s lists %s: %s', ([pattern, url, expected]) => {
  expect([1, 2].map(() => isListed(new URL(url), [pattern]))).toEqual([expected, expected])
})
