import { createRequire } from 'node:module'
import type * as Yaml from 'yaml'
import { TracegateError } from '../../util/errors.ts'
import { displayPath } from '../../util/files.ts'
import { unfenced } from '../../util/markdown.ts'
import { followKey, type KeyedSource, keyError, nameOneOf } from './key.ts'

const CHAT_ROLE = /^(?:system|developer|user|human|assistant|ai)$/

export interface YamlText {
  text: string
  start: number
  scalar: Yaml.Scalar.Parsed
  /** Every document of the file. */
  documents: Yaml.Document.Parsed[]
}

/** The string at a key of a YAML file. An alias or a merge leads to its anchor, which is where the text lives. */
export function findInYaml(keyed: KeyedSource): YamlText {
  const yaml: typeof Yaml = createRequire(import.meta.url)('yaml')
  const documents = [...yaml.parseAllDocuments(keyed.source, { keepSourceTokens: true, prettyErrors: false })]
  const [error] = documents.flatMap(({ errors }) => errors)
  if (error)
    throw keyError(
      keyed,
      `cannot be read, because the file is not valid YAML: ${error.message}.`,
      error.pos[0],
    )

  function resolve(node: unknown): unknown {
    if (!yaml.isAlias(node)) return node
    const own = documents.findLast(({ range }) => range[0] <= (node.range?.[0] ?? 0))
    return own && node.resolve(own)
  }
  function entriesOf(node: unknown, within: unknown[] = []): [string, unknown][] {
    if (node === documents) return documents.toReversed().flatMap(({ contents }) => entriesOf(contents))
    if (yaml.isSeq(node)) return node.items.map((item, index) => [String(index), resolve(item)])
    if (!yaml.isMap(node) || within.includes(node)) return []
    const own = node.items.map(({ key, value }): [string, unknown] => [
      yaml.isScalar(key) ? (key.source ?? '') : '',
      resolve(value),
    ])
    // The later of two entries with the same name wins, so merged entries go first.
    const merged = own
      .flatMap(([name, value]) =>
        name !== '<<' ? [] : yaml.isSeq(value) ? value.items.map(resolve) : [value],
      )
      .toReversed()
      .flatMap((other) => entriesOf(other, [...within, node]))
    return [...merged, ...own.filter(([name]) => name !== '<<')]
  }
  const membersOf = (node: unknown): Map<string, () => unknown> =>
    new Map(entriesOf(node).map(([name, value]) => [name, () => value]))

  const node = followKey<unknown>(keyed, documents, membersOf)
  const start = yaml.isNode(node) ? node.range?.[0] : undefined
  if (yaml.isCollection(node)) {
    const kind = yaml.isSeq(node) ? 'a list' : 'a mapping'
    throw keyError(keyed, `is ${kind}. ${nameOneOf(keyed, [...membersOf(node).keys()])}`, start)
  }
  if (!yaml.isScalar(node) || typeof node.value !== 'string')
    throw keyError(keyed, 'is not a string. Set "key" to a string, or put this value in quotes.', start)
  if (node.tag && node.tag !== 'tag:yaml.org,2002:str')
    throw keyError(
      keyed,
      `has the tag ${node.tag}, whose result is unknown. Set "key" to a string with no tag.`,
      start,
    )
  return { text: node.value, start: start ?? 0, scalar: node as Yaml.Scalar.Parsed, documents }
}

/** Throws if a YAML or JSON file holds chat messages, which would reach the model as raw text. */
export function refuseMessages(file: string, source: string): void {
  const yaml: typeof Yaml = createRequire(import.meta.url)('yaml')
  const document = yaml.parseDocument(unfenced(source.replace(/\r\n?/g, '\n')))
  const [path, list] = yaml.isSeq(document.contents)
    ? ['', document.contents]
    : ['messages', document.get('messages')]
  const items = yaml.isSeq(list) ? list.items : []
  const roles = items.map((item) => String(yaml.isMap(item) && item.get('role')))
  if (!roles.length || !roles.every((role) => CHAT_ROLE.test(role))) return
  const key = `${path}[${Math.max(0, roles.indexOf('system'))}].content`
  throw new TracegateError(
    'input',
    `The prompt ${displayPath(file)} is a list of messages. Name the system prompt in it with key: '${key}', and put the other messages in a task's "history" and "input".`,
  )
}
