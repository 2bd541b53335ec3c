import { defineEval, prompt, tool } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'

const findSights = tool({
  name: 'find_sights',
  description: 'Find the best sights in a city',
  input: z.object({ city: z.string() }),
  run: ({ city }) =>
    /北京|beijing/i.test(city) ? '北京的景点：故宫、长城、天坛' : { error: `没有找到${city}` },
})

defineEval('trip planner', {
  prompt: prompt('../fixtures/prompts/trip.md'),
  tools: [findSights],
  tasks: [{ name: 'Beijing, asked in Chinese', input: '我想去北京旅游。北京有什么景点？' }],
  assert({ trace }) {
    expect(trace).toHaveCalledTool('find_sights', { city: '北京' })
    expect(trace.toolCalls.filter((call) => call.isError)).toHaveLength(0)
    expect(trace).not.toHavePattern('instruction_drift')
    for (const sight of ['故宫', '长城', '天坛']) expect(trace.output).toContain(sight)
  },
})
