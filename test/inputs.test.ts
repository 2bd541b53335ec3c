import Anthropic from '@anthropic-ai/sdk'
import { describe, expect, test } from 'vitest'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'

const ask = ({ url }, messages) =>
  new Anthropic({ baseURL: url, apiKey: 'none', fetch: (...args) => fetch(...args) }).messages.create({
    model: 'scripted',
    max_tokens: 100,
    messages,
  })

describe('trace.value', () => {
  const returning = (model, value) => ({
    async agent({ messages }) {
      await ask(model, messages)
      return value
    },
  })

  test('is what the agent returned, for the scorers too, when recording and on replay', async () => {
    const model = await startModel(() => 'Hi')
    const { record, replay } = snapshotted({ redact: ['hunter2'] })
    const value = { total: 3, due: new Date(0), tags: new Set(['a']) }
    const scorers = [{ name: 'same', score: ({ trace }) => (trace.value === value ? 100 : 0) }]
    for (const run of [record, replay]) {
      const { trace } = await run({ ...returning(model, value), scorers })
      expect(trace.value).toBe(value)
      expect(trace.output).toBe('{"total":3,"due":"1970-01-01T00:00:00.000Z","tags":["a"]}')
      expect(trace.analysis.scores.same).toBe(100)
    }
    for (const falsy of [0, false, null, undefined])
      expect((await record(returning(model, falsy))).trace.value).toBe(falsy)
    expect((await record({ model: model.options })).trace.value).toBeUndefined()
  })

  test('hides secrets, and leaves the rest and the original as they were', async () => {
    const model = await startModel(() => 'Hi')
    class Login {
      password = 'hunter2'
    }
    const value = { due: new Date(0), notes: new Map([['a', ['is hunter2']]]), login: new Login() }
    value.self = value
    const { trace } = await snapshotted({ redact: ['hunter2'] }).record(returning(model, value))
    expect(trace.value).toEqual({
      due: new Date(0),
      notes: new Map([['a', ['is [REDACTED]']]]),
      login: { password: '[REDACTED]' },
      self: '[circular]',
    })
    expect(value.login.password).toBe('hunter2')
  })
})
