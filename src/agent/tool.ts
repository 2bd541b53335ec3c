import { TracegateError } from '../util/errors.ts'
import { checkOptions, is, type Rule } from '../util/options.ts'
import type { Volatile } from './clock.ts'
import type { InputOf, ToolSchema } from './tool-schema.ts'

// biome-ignore lint/suspicious/noExplicitAny: a tool defined on its own cannot know the state of the evals that use it
export type Unchecked = any

export interface ToolContext<State = Unchecked> extends Volatile {
  /** What the eval's `setup` returned for this trial. */
  state: State
  /** Aborted when the call times out or the run is stopped. */
  signal: AbortSignal
}

export interface ToolOptions<Schema extends ToolSchema, State, Output> {
  name: string
  description?: string
  /** A zod schema or a plain JSON Schema, for an object. Without one, the tool takes no input. */
  input?: Schema
  run: (input: InputOf<Schema>, context: ToolContext<State>) => Output | Promise<Output>
  /** Milliseconds. Defaults to 60,000. */
  timeout?: number
  /** Reuses the result of an identical call in the same run, for `ttl` milliseconds. */
  cache?: { ttl: number }
  /** The tool changes something outside the test. It is then not run on replay, and cannot be cached. */
  sideEffects?: boolean
  /** MCP's hints about the tool. If they say that it writes, `sideEffects` defaults to true. */
  annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean }
  /** Whether replay runs the tool and checks its result (the default), or serves the recorded one. */
  onReplay?: 'run' | 'recorded'
  /** Says whether a returned value is an error. By default, values such as `FILE_NOT_FOUND` and `{ error }` are. */
  isError?: (output: Output) => boolean
}

/** Something that the agent can call. Make one with `tool()`. */
export type Tool<State = Unchecked> = Omit<ToolOptions<ToolSchema, State, Unchecked>, 'run'> & {
  run: (input: Unchecked, context: ToolContext<State>) => unknown
}

const TOOL_RULES: Record<keyof Tool, Rule> = {
  name: {
    expects: 'up to 128 letters, digits, underscores and hyphens',
    accepts: (name) => typeof name === 'string' && /^[\w-]{1,128}$/.test(name),
  },
  description: is.string,
  input: { expects: 'a zod schema or a JSON Schema', accepts: is.either(is.object, is.function).accepts },
  run: is.function,
  timeout: is.positive,
  cache: is.object,
  sideEffects: is.boolean,
  annotations: is.object,
  onReplay: is.oneOf('run', 'recorded'),
  isError: is.function,
}

/** Defines a tool. The type of `run`'s input follows from the schema. */
export function tool<const Schema extends ToolSchema, State = Unchecked, Output = unknown>(
  options: ToolOptions<Schema, State, Output>,
): ToolOptions<Schema, State, Output> {
  checkTool(options)
  return options
}

export function checkTool(options: Pick<Tool, 'name' | 'cache' | 'sideEffects'>): void {
  const where = options?.name ? `tool "${options.name}"` : 'tool()'
  checkOptions(where, options, TOOL_RULES, ['name', 'run'])
  if (!options.cache) return
  checkOptions(`The cache of ${where}`, options.cache, { ttl: is.positive }, ['ttl'])
  if (options.sideEffects) {
    throw new TracegateError(
      'config',
      `${where} has sideEffects, so "cache" would skip them. Remove one of the two.`,
    )
  }
}
