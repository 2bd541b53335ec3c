import { contentText } from '../providers/content.ts'
import { messageOf, systemCodeOf, TracegateError } from '../util/errors.ts'
import { asObject, textOf, toJson } from '../util/json.ts'
import { checkOptions, didYouMean, is } from '../util/options.ts'
import { attachmentsOf, mcpOutput } from './result-content.ts'
import { withNotes } from './result-notes.ts'
import type { Tool, Unchecked } from './tool.ts'

/** How to start an MCP server that speaks over standard input and output. */
export interface McpServer {
  command: string
  args?: string[]
  env?: Record<string, string>
  cwd?: string
}

interface McpTool {
  name: string
  description?: string
  inputSchema: Record<string, unknown>
  annotations?: Tool['annotations']
}

/** A connected `Client` of the MCP SDK, version 1 or 2, over any transport. */
export interface McpClient {
  listTools(params?: { cursor?: string }): Promise<{ tools: McpTool[]; nextCursor?: string }>
  callTool(params: Unchecked, ...options: Unchecked[]): Promise<unknown>
  close(): Promise<void>
}

export interface McpOptions extends Pick<Tool, 'onReplay' | 'timeout'> {
  /** The names of the tools to offer. Defaults to all. */
  only?: string[]
}

/** `close` stops a server that `mcpTools` started. */
export type McpTools = Tool[] & { close(): Promise<void> }

/** The tools of an MCP server. One that is not marked read-only counts as having side effects. */
export async function mcpTools(source: McpServer | McpClient, options: McpOptions = {}): Promise<McpTools> {
  checkOptions('mcpTools', options, {
    only: is.listOf(is.text),
    onReplay: is.oneOf('run', 'recorded'),
    timeout: is.positive,
  })
  const { only, ...settings } = options
  const client = 'listTools' in source ? source : await start(source)
  const close = async (): Promise<void> => (client === source ? undefined : client.close())

  const listed: McpTool[] = []
  let cursor: string | undefined
  do {
    const page = await client.listTools({ cursor })
    listed.push(...page.tools)
    cursor = page.nextCursor
  } while (cursor)

  const names = listed.map(({ name }) => name)
  const unknown = only?.find((name) => !names.includes(name))
  if (unknown) {
    await close()
    throw new TracegateError(
      'config',
      `The MCP server has no tool "${unknown}". ${didYouMean(unknown, names)}`,
    )
  }
  const tools = listed
    .filter(({ name }) => only?.includes(name) ?? true)
    .map((tool) => ({ ...adapt(client, tool), ...settings }))
  return Object.assign(tools, { close })
}

function adapt(client: McpClient, { name, description, inputSchema, annotations }: McpTool): Tool {
  return {
    // MCP allows dots and slashes in a name, and model APIs do not.
    name: name.replace(/[^\w-]/g, '_'),
    description,
    input: inputSchema,
    sideEffects: !annotations?.readOnlyHint,
    annotations: annotations ?? {},
    async run(input, context) {
      // The tool's own timeout aborts the signal, so the SDK's timeout is set to the maximum.
      const options = { signal: context.signal, timeout: 2 ** 31 - 1 }
      // Version 2 takes its options second. Version 1 takes an optional schema there.
      const rest = client.callTool.length === 2 ? [options] : [undefined, options]
      const reply = await client.callTool({ name, arguments: input }, ...rest)
      const { content, structuredContent, isError } = asObject(toJson(reply))
      if (isError) throw new Error(textOf(mcpOutput({ content })))
      return withNotes(context, mcpOutput({ content, structuredContent }), {
        // If the server didn't set the flag, leave it to `looksLikeError` to check the text.
        isError: isError === false ? false : undefined,
        attachments: attachmentsOf(content),
        mainPart: structuredContent ?? contentText(content),
      })
    },
  }
}

async function start(server: McpServer): Promise<McpClient> {
  checkOptions(
    'The MCP server',
    server,
    { command: is.text, args: is.listOf(is.string), env: is.object, cwd: is.text },
    ['command'],
  )
  try {
    const { Client } = await import('@modelcontextprotocol/sdk/client/index.js')
    const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js')
    const client = new Client({ name: 'tracegate', version: '1' })
    await client.connect(new StdioClientTransport(server))
    return client
  } catch (error) {
    throw new TracegateError(
      'config',
      systemCodeOf(error) === 'ERR_MODULE_NOT_FOUND'
        ? 'mcpTools needs the MCP SDK. Install it with: npm install -D @modelcontextprotocol/sdk'
        : `The MCP server "${server.command}" did not start: ${messageOf(error)}. Check its command and arguments.`,
    )
  }
}
