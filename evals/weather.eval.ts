import { defineEval, prompt, tool } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'

const CELSIUS: Record<string, number> = { Paris: 12, Tokyo: 19, Cairo: 31, Oslo: 4 }

const getWeather = tool({
  name: 'get_weather',
  description: 'Get the current temperature in one city',
  input: z.object({ city: z.string() }),
  cache: { ttl: 60_000 },
  run: ({ city }) =>
    city in CELSIUS ? { city, celsius: CELSIUS[city] } : { error: `No station in ${city}` },
})

defineEval('weather comparison', {
  prompt: prompt('../fixtures/prompts/weather.md'),
  tools: [getWeather],
  tasks: [
    { input: 'What is the temperature in Paris and in Tokyo?', expected: ['Paris', 'Tokyo'] },
    { input: 'Compare the temperature in Cairo and in Oslo.', expected: ['Cairo', 'Oslo'] },
  ],
  threshold: 80,
  assert({ trace, task }) {
    expect(trace).not.toHavePattern('hallucination')
    expect(trace).toStayWithin({ steps: 3, tokens: 2000 })
    expect(trace).toHaveCalledToolTimes('get_weather', 2)
    for (const city of task.expected) {
      expect(trace).toHaveCalledTool('get_weather', { city })
      expect(trace.output).toContain(String(CELSIUS[city]))
    }
  },
})
