import { expect, test } from 'vitest'
import { read } from '../../test/logs/calls.ts'
import { ANSWER, ASKED, assistant, call, chat, result, tool, user } from '../../test/logs/spans.ts'

test('time grows with the size of a trace, not with its square', async () => {
  const timeOf = async (count) => {
    const ids = Array.from({ length: count }, (_, index) => `c${index}`)
    const wide = assistant(...ids.map((id) => call(id)))
    const spans = [
      chat(0, ASKED, wide),
      ...ids.map((id) => tool(1, { 'gen_ai.tool.call.result': id }, { spanId: id })),
      chat(2, [...ASKED, wide, ...ids.map((id) => result(id, id))], ANSWER),
      ...ids.map((id, index) => chat(3 + index, [user(id)], assistant(id))),
    ]
    const { user: before } = process.cpuUsage()
    const [run] = await read(spans)
    expect([run.steps.length, run.unread]).toEqual([count + 2, undefined])
    return process.cpuUsage().user - before
  }
  const small = await timeOf(200)
  expect(await timeOf(1600)).toBeLessThan(small * 24)
})
