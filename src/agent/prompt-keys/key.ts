import { TracegateError } from '../../util/errors.ts'
import { displayPath } from '../../util/files.ts'
import { didYouMean } from '../../util/options.ts'

/** A file's text, and the key of a prompt in it. */
export interface KeyedSource {
  file: string
  source: string
  key: string
}

const MAX_LISTED = 8

export function formatOf(file: string): 'script' | 'json' | 'yaml' | undefined {
  if (/\.[cm]?[jt]sx?$/i.test(file)) return 'script'
  if (/\.json[c5]?$/i.test(file)) return 'json'
  return /\.ya?ml$/i.test(file) ? 'yaml' : undefined
}

export const lineAt = (source: string, offset: number): number => source.slice(0, offset).split('\n').length

/** `problem` completes "The prompt KEY in FILE ...", and ends with the fix. */
export function keyError(
  { file, source, key }: KeyedSource,
  problem: string,
  offset?: number,
): TracegateError {
  const line = offset === undefined ? '' : `:${lineAt(source, offset)}`
  return new TracegateError('input', `The prompt "${key}" in ${displayPath(file)}${line} ${problem}`)
}

/** Follows a key such as `agents[0].prompt` from `root`. A name may itself hold dots. */
export function followKey<Node>(
  keyed: KeyedSource,
  root: Node,
  membersOf: (node: Node) => Map<string, () => Node>,
): Node {
  const names = keyed.key
    .replace(/\[(\d+)\]/g, '.$1')
    .replace(/^\./, '')
    .split('.')
  let node = root
  for (let done = 0; done < names.length; ) {
    const members = membersOf(node)
    const upTo = (last: number): string => names.slice(done, last + 1).join('.')
    const last = names.findLastIndex((_, index) => index >= done && members.has(upTo(index)))
    const member = last < 0 ? undefined : members.get(upTo(last))
    if (!member) {
      const holder = done ? `"${names.slice(0, done).join('.')}"` : 'the file'
      const hint = didYouMean(upTo(done), [...members.keys()])
      throw keyError(keyed, `does not exist: ${holder} has no "${upTo(done)}". ${hint || 'Check the key.'}`)
    }
    node = member()
    done = last + 1
  }
  return node
}

/** The advice for a key that points to an object or a list: use one of the keys inside it. */
export function nameOneOf({ key }: KeyedSource, names: string[]): string {
  const listed = names.slice(0, MAX_LISTED).map((name) => `"${key}.${name}"`)
  return `Name the text in it${listed.length ? `: ${listed.join(', ')}` : ''}${names.length > MAX_LISTED ? ', …' : '.'}`
}
