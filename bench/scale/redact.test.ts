import { describe, expect, test } from 'vitest'
import { Redactor } from '../../src/trace/redact.ts'

const EMAIL = /[\w.+-]{1,64}@example\.com/

describe('time grows in step with the input', () => {
  const addresses = Array.from({ length: 20_000 }, (_, index) => `user${index}@example.com`)

  test.for([
    ['an expression', [EMAIL]],
    ['a list', addresses],
  ])('for distinct values that %s matches', ([, listed]) => {
    const timeFor = (count) => {
      const start = process.cpuUsage()
      new Redactor(listed.slice(0, count)).value(addresses.slice(0, count))
      return process.cpuUsage(start).user
    }
    // Ten times the values: a hundred times the work, were it quadratic.
    expect(timeFor(20_000) / Math.max(timeFor(2000), 5000)).toBeLessThan(40)
    const redactor = new Redactor(listed)
    const hidden = redactor.value(addresses)
    expect(hidden.at(-1)).toBe('[REDACTED:20000]')
    expect(redactor.restore(hidden.join())).toBe(addresses.join())
  })

  test("for the manual's pattern on text with no space", () => {
    const text = 'a'.repeat(200_000)
    const start = process.cpuUsage()
    expect(new Redactor([EMAIL]).text(text)).toBe(text)
    expect(process.cpuUsage(start).user).toBeLessThan(3_000_000)
  })
})
