import { basename, resolve } from 'node:path'
import { digest } from '../util/digest.ts'
import { TracegateError } from '../util/errors.ts'
import { asObject, canonicalJson, isObject, toJson } from '../util/json.ts'
import { checkOptions, is, type Rule } from '../util/options.ts'
import { oneLine } from '../util/text.ts'

/** One message of a conversation. */
export interface ChatMessage<Content = string> {
  role: 'user' | 'assistant'
  content: Content
}

export interface TextPart {
  type: 'text'
  text: string
}

/** An image, from one of `file`, `url` and `data`. */
export interface ImagePart {
  type: 'image'
  /** Relative to the dataset that names it, or else to the eval file. */
  file?: string | URL
  url?: string
  /** The image's bytes, raw or in base64. */
  data?: string | Uint8Array
  /** Needed only for formats other than PNG, JPEG, GIF and WebP. */
  mediaType?: string
}

export type ContentPart = TextPart | ImagePart

/** An image as `agent` gets it. For a file or data, `url` is a data URL and `data` is base64. */
export interface LoadedImage {
  type: 'image'
  url: string
  data?: string
  mediaType?: string
}

/** What the user says: text, content parts or, for `agent`, any JSON value. */
export type Input = string | readonly ContentPart[] | number | boolean | null | object

/** An input as `agent` gets it. */
export type Loaded<Given> = Given extends string
  ? string
  : Given extends readonly (infer Part)[]
    ? [Part] extends [ContentPart]
      ? [Extract<Part, { source: object } | { image: string | object }>] extends [never]
        ? (TextPart | LoadedImage)[]
        : Given
      : Given
    : Given

/** Messages that came before a task's `input`. */
export type History = readonly (ChatMessage<string | readonly ContentPart[]> & {
  /** The calls that the assistant made before it said `content`, with their results. */
  toolCalls?: readonly { name: string; input?: unknown; output: unknown }[]
})[]

/** Where an image is. `isForeign` says that it was written in an SDK's shape, which `agent` gets unchanged. */
export interface ImageSource extends Omit<ImagePart, 'type'> {
  isForeign: boolean
}

const MAX_NAME_LENGTH = 120
const IMAGE_TYPES = ['image', 'image_url', 'input_image']

export const INPUT_RULE: Rule = {
  expects: `${is.text.expects}, content parts or, with "agent", any JSON value`,
  accepts: (value) =>
    typeof value === 'string'
      ? is.text.accepts(value)
      : ['object', 'number', 'boolean'].includes(typeof value),
}

export const HISTORY_RULE: Rule = {
  expects: 'an array of { role, content } messages',
  accepts: is.listOf(is.object).accepts,
}

const MESSAGE_RULES: Record<keyof History[number], Rule> = {
  role: is.oneOf('user', 'assistant'),
  content: {
    expects: `${is.text.expects}, or text and image parts`,
    accepts: (value) => is.text.accepts(value) || partsOf(value) !== undefined,
  },
  toolCalls: is.listOf(is.object),
}
const CALL_RULES = { name: is.text, input: is.anything, output: is.anything }

/** Reads a part in tracegate's shape, or in that of Anthropic, OpenAI or the AI SDK. */
function readPart(part: unknown): string | ImageSource | undefined {
  const fields: Record<string, unknown> = asObject(part)
  const { type, text, source, image, image_url: address } = fields
  if (type === 'text' || type === 'input_text' || type === 'output_text')
    return typeof text === 'string' ? text : undefined
  if (!IMAGE_TYPES.includes(type as string)) return undefined

  const holder: Record<string, unknown> = isObject(source) ? source : fields
  const isAddress = image instanceof URL || (typeof image === 'string' && /^(?:https?|data):/.test(image))
  const { file, url = isAddress ? image : (asObject(address).url ?? address) } = holder
  const { data = isAddress ? undefined : image } = holder
  const isUsable =
    [file, url].some((place) => is.text.accepts(place) || place instanceof URL) ||
    is.text.accepts(data) ||
    data instanceof Uint8Array
  if (!isUsable || [file, url, data].filter((place) => place !== undefined).length > 1) return undefined
  return {
    file,
    url: url && String(url),
    data,
    mediaType: holder.mediaType ?? holder.media_type ?? holder.mimeType,
    isForeign: (source ?? image ?? address) !== undefined,
  } as ImageSource
}

/** Undefined unless the value is a list of text and image parts. */
export function partsOf(value: unknown): (string | ImageSource)[] | undefined {
  if (!Array.isArray(value) || !value.length) return undefined
  const parts = value.map(readPart).filter((part) => part !== undefined)
  return parts.length === value.length ? parts : undefined
}

/** Checks what `INPUT_RULE` and `HISTORY_RULE` cannot. */
export function checkInput(
  where: string,
  { input, history = [] }: { input: unknown; history?: History },
  hasAgent: boolean,
): void {
  if (!hasAgent && typeof input !== 'string' && !partsOf(input)) {
    const fault = Array.isArray(input)
      ? `part ${input.findIndex((part) => readPart(part) === undefined) + 1 || 1} of "input" is neither { type: 'text', text } nor { type: 'image' } with one of "file", "url" and "data". Earlier messages go in "history"`
      : '"input" must be a string or content parts. Only your own "agent" takes other JSON'
    throw new TracegateError('config', `${where}: ${fault}.`)
  }
  for (const [index, message] of history.entries())
    checkMessage(`${where}, message ${index + 1} of "history"`, message)
}

export function checkMessage(label: string, message: History[number]): void {
  const fault = (text: string): TracegateError => new TracegateError('config', `${label} ${text}.`)
  const { role, content, toolCalls } = message
  if (/^(?:system|developer)$/.test(role)) throw fault('is a system prompt. Move it to the eval\'s "prompt"')
  if (/^(?:tool|function)$/.test(role) || (role === 'assistant' && 'tool_calls' in message))
    throw fault(
      "is a tool call or result in an SDK's format. Give each call with its result, as toolCalls: [{ name, input, output }]",
    )
  const rules = toolCalls?.length && content === '' ? { ...MESSAGE_RULES, content: is.string } : MESSAGE_RULES
  checkOptions(label, message, rules, ['role', 'content'])
  if (role === 'assistant' && partsOf(content)?.some(isObject))
    throw fault('has an image. Only user messages can have images')
  if (role === 'user' && toolCalls?.length)
    throw fault('has "toolCalls". Only assistant messages can have them')
  for (const [index, call] of (toolCalls ?? []).entries())
    checkOptions(`${label}, call ${index + 1}`, call, CALL_RULES, ['name', 'output'])
}

/** An input as text, with each image named. */
export function wordsOf(input: unknown): string {
  if (typeof input === 'string') return input
  const labelOf = ({ file, url = '' }: ImageSource): string =>
    basename(String(file ?? (url.startsWith('data:') ? '' : url.split('?', 1)[0]))) || 'image'
  const parts = partsOf(input)?.map((part) => (typeof part === 'string' ? part : `[${labelOf(part)}]`))
  return parts?.join(' ') ?? canonicalJson(toJson(input))
}

/** A task's default name. It ignores an image's content, so a changed image makes the snapshot stale, not missing. */
export function defaultName(input: unknown): string {
  if (typeof input === 'string') return input
  const name = wordsOf(input)
  return name.length > MAX_NAME_LENGTH ? `${oneLine(name, MAX_NAME_LENGTH)} ${digest(name, 8)}` : name
}

/** Content with the paths of its image files resolved against `folder`. */
export function withFilesIn<Content>(folder: string, content: Content): Content {
  if (!Array.isArray(content) || !partsOf(content)) return content
  return content.map((part) =>
    typeof part.file === 'string' ? { ...part, file: resolve(folder, part.file) } : part,
  ) as Content
}
