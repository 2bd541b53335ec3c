// The tools are listed by hand, so that no upgrade of the SDK can change their schemas.
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js'

const say = (text) => ({ content: [{ type: 'text', text }] })
const results = {
  'shop.stock': say(process.env.STOCK),
  structured: { ...say('Four kettles.'), structuredContent: { kettles: 4 } },
  picture: { content: [{ type: 'image', data: 'AAAA', mimeType: 'image/png' }] },
  log: { ...say('Error: none today'), isError: false },
  broken: { ...say('No disk'), isError: true },
  order: say(`${Math.random()}`),
}
const tools = Object.keys(results).map((name) => ({
  name,
  description: `The ${name} tool`,
  inputSchema: { type: 'object', properties: {} },
  annotations: { readOnlyHint: name !== 'order' },
}))

const server = new Server({ name: 'shop', version: '1' }, { capabilities: { tools: {} } })
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }))
server.setRequestHandler(CallToolRequestSchema, ({ params }) => results[params.name])
await server.connect(new StdioServerTransport())
