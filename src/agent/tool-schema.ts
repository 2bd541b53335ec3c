import { type LongInteger, longIntegerInNumberField, schemaProblems } from '../trace/schema.ts'
import { messageOf, TracegateError } from '../util/errors.ts'
import { isObject, type Json, type JsonObject } from '../util/json.ts'

export interface Issue {
  readonly message: string
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[]
}

type Validation<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] }

/** The part of the Standard Schema interface that is used here. zod implements it. */
export interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Validation<Output> | Promise<Validation<Output>>
    readonly types?: { readonly output: Output } | undefined
  }
}

export type ToolSchema = StandardSchema | { readonly type?: string; readonly [keyword: string]: unknown }

export type InputOf<Schema> = Schema extends StandardSchema<infer Output> ? Output : FromJsonSchema<Schema>

type Primitives = { string: string; number: number; integer: number; boolean: boolean; null: null }
type RequiredKeys<Schema> = Schema extends { required: readonly (infer Key)[] } ? Key : never

type FromJsonSchema<Schema> = Schema extends { enum: readonly (infer Value)[] }
  ? Value
  : Schema extends { type: infer Type extends keyof Primitives }
    ? Primitives[Type]
    : Schema extends { items: infer Item }
      ? FromJsonSchema<Item>[]
      : Schema extends { properties: infer Fields }
        ? { [Key in keyof Fields & RequiredKeys<Schema>]: FromJsonSchema<Fields[Key]> } & {
            [Key in Exclude<keyof Fields, RequiredKeys<Schema>>]?: FromJsonSchema<Fields[Key]>
          }
        : Record<string, unknown>

export type Checked = { value: unknown } | { problems: string[] }

const isStandard = (schema: ToolSchema): schema is StandardSchema => '~standard' in schema

/** The JSON Schema that the model is shown. */
export async function toJsonSchema(name: string, schema: ToolSchema | undefined): Promise<JsonObject> {
  if (!schema) return { type: 'object', properties: {} }
  let converted: JsonObject
  try {
    converted = isStandard(schema) ? await convert(schema) : JSON.parse(JSON.stringify(schema))
    if (!isStandard(schema)) schemaProblems(converted, {})
  } catch (error) {
    throw new TracegateError(
      'config',
      `The input of tool "${name}" is not a usable JSON Schema: ${messageOf(error)}`,
    )
  }
  const { $schema: _dialect, ...rest } = converted
  const hasBareFields = Object.values(schema).some((field) => isObject(field) && '~standard' in field)
  if ((rest.type ?? 'object') !== 'object' || (!isStandard(schema) && hasBareFields)) {
    throw new TracegateError(
      'config',
      `The input of tool "${name}" must describe an object, as z.object({ … }) does.`,
    )
  }
  return { type: 'object', ...rest }
}

async function convert(schema: StandardSchema): Promise<JsonObject> {
  const { jsonSchema } = schema['~standard'] as { jsonSchema?: { input(options: object): JsonObject } }
  if (jsonSchema) return jsonSchema.input({ target: 'draft-2020-12' })
  if (!('_zod' in schema)) {
    if ('_def' in schema) return (await import('./zod-3.ts')).zod3ToJsonSchema(schema)
    throw new Error('its library cannot convert it to one. Use a zod schema or a plain JSON Schema.')
  }
  // zod/mini and early versions of zod 4 do not convert themselves.
  const { toJSONSchema } = await import('zod/v4/core')
  return toJSONSchema(schema as never, { io: 'input' }) as unknown as JsonObject
}

/** Throws if an integer is too long for its number field. The model cannot fix that, so this ends the run. */
export function refuseLongIntegers(name: string, json: JsonObject, input: Json): void {
  let found: LongInteger | undefined
  try {
    found = longIntegerInNumberField(json, input)
  } catch {
    // The validator cannot read every pattern that zod allows. Zod's own check follows.
  }
  if (!found) return
  throw new TracegateError(
    'config',
    `The model called ${name} with ${found.digits} as "${found.path.join('.')}", and a number would round it to ${Number(found.digits)}. Declare that field as a string in the tool's input, and the tool gets every digit.`,
  )
}

export async function checkInput(
  schema: ToolSchema | undefined,
  json: JsonObject,
  input: Json,
): Promise<Checked> {
  if (!isObject(input)) return { problems: ['input: must be a JSON object'] }
  // The tool gets a copy, so that it cannot change the trace.
  const copy = JSON.parse(JSON.stringify(input))
  if (schema && isStandard(schema)) {
    const result = await schema['~standard'].validate(copy)
    return result.issues ? { problems: result.issues.map(describeIssue) } : { value: result.value }
  }
  const problems = schemaProblems(json, input)
  return problems.length ? { problems } : { value: copy }
}

export function describeIssue({ path = [], message }: Issue): string {
  const keys = path.map((part) => String(typeof part === 'object' ? part.key : part))
  return `${keys.join('.') || 'input'}: ${message}`
}
