import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { z } from 'zod'

const server = new McpServer({ name: 'test', version: '1.0.0' })
const say = (text) => ({ content: [{ type: 'text', text }] })
server.registerTool(
  'math.add',
  { inputSchema: { a: z.number(), b: z.number() }, annotations: { readOnlyHint: true } },
  ({ a, b }) => say(`${a + b}`),
)
server.registerTool('launch', { description: 'Launches' }, () => ({ ...say('No fuel'), isError: true }))
await server.connect(new StdioServerTransport())
