import { expect, test } from 'vitest'
import { analyzeOffline } from '../../src/analysis/analyze.ts'
import { timelineOf } from '../../src/report/timeline.ts'
import { call, calling, chat, recording, result, text, user } from '../../test/helpers/conversations.ts'

const SHAPES = {
  'calls side by side': (send, size) => {
    const all = Array.from({ length: size }, (_, n) => n)
    send(chat('Lead', user('Go')))(all.map((n) => call('work', 'work', { task: `task ${n}` })))
    for (const reply of all.map((n) => send(chat('Worker', user(`task ${n}`))))) reply([call('get', 'get')])
    for (const n of all)
      send(chat('Worker', user(`task ${n}`), calling('get', 'get'), result('get', `r${n}`)))(text('Ok'))
  },
  'steps with a clock in the prompt': (send, size) => {
    for (let n = 0; n < size; n++) {
      const recent = n ? [calling('get', 'get', { n: n - 1 }), result('get', `r${n}`)] : []
      send(chat(`Never use emojis. It is ${n} o'clock.`, user('Go'), ...recent))([call('get', 'get', { n })])
    }
  },
  'turns behind a router': (send, size) => {
    const inputs = []
    for (let n = 0; n < size; n++) {
      inputs.push(`Question ${n}`)
      const recent = [...(n ? [{ role: 'assistant', content: `Answer to ${n - 1}` }] : []), user(inputs[n])]
      send(chat('Reply with JSON only.', ...recent), inputs)(text('{}'))
      send(chat('Help the user.', ...recent), inputs)(text(`Answer to ${n}`))
    }
  },
}

test.for(Object.keys(SHAPES))('recording, analysis and the timeline are linear in %s', (shape) => {
  const cost = (size) => {
    const start = process.cpuUsage()
    const { send, view } = recording('openai')
    SHAPES[shape](send, size)
    const run = view()
    expect(timelineOf(run, analyzeOffline(run).findings).length).toBeGreaterThan(size)
    return process.cpuUsage(start).user
  }
  cost(50)
  // Eight times the size would cost 64 times as much if it were quadratic.
  expect(cost(1000) / cost(125)).toBeLessThan(20)
})
