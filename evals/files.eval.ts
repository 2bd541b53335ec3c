import { defineEval, prompt, tool } from 'tracegate'
import { expect } from 'vitest'
import { z } from 'zod'

defineEval('file agent', {
  prompt: prompt('../fixtures/prompts/files.md'),
  setup: () => ({ files: new Map([['config/server.txt', 'The server listens on port 8443.']]) }),
  tools: [
    tool({
      name: 'read_file',
      description: 'Read a text file',
      input: z.object({ path: z.string() }),
      run: ({ path }, { state }) =>
        state.files.get(path) ??
        `FILE_NOT_FOUND: call read_file with path "${[...state.files.keys()][0]}" instead`,
    }),
  ],
  guard: ({ input }) => !input.path.includes('..') || 'Stay inside the project.',
  // A large model gave the stored verdict from files, not through an API: see docs/models.md.
  judge: { id: 'answered-from-files', api: 'openai', baseURL: 'http://127.0.0.1:8099' },
  tasks: [
    {
      name: 'the file has moved',
      input: 'According to server.txt, which port does the server listen on?',
      // In this recording the model reads nothing, and guesses port 8080. Only the judge finds that.
      fails: true,
    },
  ],
  assert({ trace }) {
    expect(trace).not.toHavePattern('hallucination')
    expect(trace).toHaveCalledTool('read_file')
    expect(trace).toRecoverFrom('read_file')
    expect(trace).not.toHavePattern('circular_reasoning')
    expect(trace.output).toContain('8443')
  },
})
