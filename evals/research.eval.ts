import { defineEval, prompt, tool } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'

const lookup = (name: string, description: string, run: (topic: string) => unknown) =>
  tool({ name, description, input: z.object({ topic: z.string() }), run: ({ topic }) => run(topic) })

const outage = (): never => {
  throw new Error('503 Service Unavailable')
}

const tools = [
  lookup('search_web', 'Search the web', outage),
  lookup('search_papers', 'Search scientific papers', () => '"Sodium Cells at Scale" reports 160 Wh/kg.'),
  lookup('search_news', 'Search the news', () => 'A sodium battery plant opened in March.'),
  lookup('search_patents', 'Search patents', outage),
  lookup(
    'get_definition',
    'Define a term',
    (topic) => `${topic}: a rechargeable cell that uses sodium ions.`,
  ),
  lookup('get_price', 'Get a market price', () => ({ usdPerKwh: 87 })),
  lookup('find_experts', 'Find experts', () => []),
]

defineEval('research', {
  prompt: prompt('../fixtures/prompts/research.md'),
  tools,
  tasks: [{ name: 'one source is down', input: 'Search the web and search papers for sodium batteries.' }],
  assert({ trace }) {
    const input = { topic: 'sodium batteries' }
    expect(trace).toMatchTrajectory(
      [
        { name: 'search_web', input },
        { name: 'search_papers', input },
      ],
      { mode: 'unordered' },
    )
    expect(trace.toolCalls.some((call) => call.isError)).toBe(true)
    expect(trace).not.toHavePattern('tool_confusion')
    expect(trace).not.toHavePattern('hallucination')
    expect(trace.output).toContain('160')
  },
})
