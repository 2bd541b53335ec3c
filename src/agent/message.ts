import { basename, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { isDeepStrictEqual } from 'node:util'
import type { Image } from '../providers/api.ts'
import type { StoredCall, StoredImage, StoredMessage } from '../trace/events.ts'
import { digest } from '../util/digest.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath, readBytes } from '../util/files.ts'
import { toJson } from '../util/json.ts'
import { mediaTypeOf } from '../util/media.ts'
import { oneLine } from '../util/text.ts'
import { type History, type ImageSource, type LoadedImage, partsOf } from './input.ts'

/** A tool call in a task's history. */
export type EarlierCall = StoredCall & { id: string }

/** One message of a run, with its images loaded. It has a form for the snapshot, the model and the user's agent. */
export interface Message extends StoredMessage {
  /** The message as the user's own agent gets it in `input`. */
  value: unknown
  /** The message as a model gets it. Absent if the message is plain text or JSON. */
  parts?: (string | Image)[]
  toolCalls?: EarlierCall[]
}

/** The folder that image paths are relative to, and a callback for each file that is read. */
export interface ImageFiles {
  folder: string
  onFile?(file: string): void
}

const IMAGE_MARK = '[image]'
const DATA_URL = /^data:([^;,]*)[^,]*;base64,/i

export const textMessage = (role: Message['role'], text: string): Message => ({ role, text, value: text })

export function loadHistory(history: History, files: ImageFiles): Message[] {
  let count = 0
  return history.map(({ role, content, toolCalls = [] }) => {
    const calls = toolCalls.map(({ name, input = {}, output }) => ({
      // Mistral takes only ids of nine letters and digits.
      id: `call${String(++count).padStart(5, '0')}`,
      name,
      input: toJson(input),
      output: toJson(output),
    }))
    return { ...loadMessage(role, content, files), ...(calls.length > 0 && { toolCalls: calls }) }
  })
}

export function loadMessage(role: Message['role'], content: unknown, files: ImageFiles): Message {
  if (typeof content === 'string') return textMessage(role, content.toWellFormed())
  const read = partsOf(content)
  if (!read) {
    const json = toJson(content)
    // Trials share their task, so each gets its own copy of the input, unless a JSON copy would lose something.
    return { role, text: JSON.stringify(json), value: isDeepStrictEqual(json, content) ? json : content }
  }

  const images: StoredImage[] = []
  const value = [...(content as unknown[])]
  const parts = read.map((part, index) => {
    if (typeof part === 'string') return part.toWellFormed()
    const { image, stored } = loadImage(part, files)
    images.push(stored)
    if (!part.isForeign) value[index] = { type: 'image', ...image } satisfies LoadedImage
    return image
  })
  // APIs refuse an empty text part.
  const shown = parts.filter((part) => typeof part !== 'string' || part.trim())
  const text = shown.map((part) => (typeof part === 'string' ? part : IMAGE_MARK)).join('\n')
  return { role, text, value, parts: shown, ...(images.length > 0 && { images }) }
}

function loadImage(source: ImageSource, files: ImageFiles): { image: Image; stored: StoredImage } {
  const { url, data = url } = source
  if (url && !DATA_URL.test(url)) {
    if (/^https?:\/\//.test(url)) return { image: { url }, stored: { url } }
    throw new TracegateError(
      'config',
      `The image URL "${oneLine(url, 80)}" is not an http, https or base64 data URL. For a local path, use "file".`,
    )
  }
  const file =
    source.file instanceof URL
      ? fileURLToPath(source.file)
      : source.file && resolve(files.folder, source.file)
  const [prefix = '', declared] = (typeof data === 'string' && DATA_URL.exec(data)) || []
  if (file) files.onFile?.(file)
  const bytes = file
    ? readBytes(file, 'image')
    : typeof data === 'string'
      ? Buffer.from(data.slice(prefix.length), 'base64')
      : Buffer.from(data ?? [])
  const base64 = bytes.toString('base64')
  // Prefer the type detected from the bytes, because APIs reject an image whose declared type is wrong.
  const mediaType = mediaTypeOf(base64) ?? source.mediaType ?? declared
  if (!mediaType?.startsWith('image/') || !bytes.length) {
    const what = file ? `The image ${displayPath(file)}` : `An image's data ("${oneLine(String(data), 40)}")`
    throw new TracegateError(
      'input',
      `${what} is not a PNG, JPEG, GIF or WebP image. Convert it, or give its "mediaType".`,
    )
  }
  return {
    image: { url: `data:${mediaType};base64,${base64}`, data: base64, mediaType },
    stored: { name: file && basename(file), mediaType, bytes: bytes.length, digest: digest(base64) },
  }
}
