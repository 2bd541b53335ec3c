import type { Node } from '@babel/types'
import { oneLine, withLineFeeds, withoutIndent } from '../../util/text.ts'
import { followKey, type KeyedSource, keyError, nameOneOf } from './key.ts'
import { bare, nameOf, rangeOf, returnsOf, Script } from './script.ts'

/** One literal, or one expression between literals. */
export interface Piece {
  node: Node
  /** The piece's text. An expression appears as `${its source}`, whether or not it is in a template literal. */
  text: string
  expressions: { mark: string; node: Node }[]
}

/** A prompt in code: one piece, several that `+` joins, or the items of an array that is joined. */
export interface ScriptText {
  /** The pieces together, before anything trims or dedents them. */
  text: string
  start: number
  pieces: Piece[]
  /** The argument of `.join()`. Undefined if the pieces are not array items. */
  separator?: string
  /** The transformations that the code applies to the text, such as `trim`, in order. */
  steps: Step[]
  script: Script
}

type Step = (text: string) => string

export const dedent: Step = (text) => withoutIndent(text).text.trim()
const asIs: Step = (text) => text

const METHODS = new Map<string | undefined, Step>([
  ['trim', (text) => text.trim()],
  ['trimStart', (text) => text.trimStart()],
  ['trimEnd', (text) => text.trimEnd()],
])

/** Tags and functions that take a text, from dedent, common-tags, LangChain and their like. */
const FUNCTIONS = new Map<string | undefined, Step>([
  ...['dedent', 'outdent', 'endent', 'unindent', 'stripIndent'].map((name) => [name, dedent] as const),
  ['stripIndents', (text) => text.replace(/^[^\S\n]+/gm, '').trim()],
  ['oneLine', (text) => text.replace(/\n\s*/g, ' ').trim()],
  ['fromTemplate', asIs],
  ['SystemMessage', asIs],
])

const OWN_CONSTANT = 'Move the text to a constant of its own, and set "key" to that constant.'

export function findInScript(keyed: KeyedSource): ScriptText {
  const script = new Script(keyed)
  const found = textIn(
    followKey(keyed, script.root, (node) => script.membersOf(node)),
    script,
    keyed,
  )
  if ('pieces' in found) return found
  throw keyError(keyed, found.problem, rangeOf(found.node)[0])
}

/** The text's final value, with constants from the same file filled in. Other expressions stay as `${…}`. */
export function evaluateText(
  { text, pieces, steps, script }: ScriptText,
  keyed: KeyedSource,
  within: Node[] = [],
): { text: string; expressions: string[] } {
  const unfilled = new Set<string>()
  const values = new Map<string, string>()
  for (const { mark, node } of pieces.flatMap(({ expressions }) => expressions)) {
    const target = script.resolve(node)
    const inner = within.includes(target) || returnsOf(target) ? undefined : textIn(target, script, keyed)
    const value = inner && 'pieces' in inner ? evaluateText(inner, keyed, [...within, target]) : undefined
    if (target.type === 'NumericLiteral') values.set(mark, String(target.value))
    else if (value) values.set(mark, value.text)
    for (const other of value?.expressions ?? (values.has(mark) ? [] : [mark])) unfilled.add(other)
  }
  // Dedent before constants are filled in, as their lines do not count towards the indentation. Trim afterwards.
  let result = steps.includes(dedent) ? withoutIndent(text).text : text
  for (const [mark, value] of values) result = result.replaceAll(mark, () => value)
  for (const step of steps) result = step === dedent ? result.trim() : step(result)
  return { text: result, expressions: [...unfilled] }
}

function textIn(
  given: Node,
  script: Script,
  keyed: KeyedSource,
  within: Node[] = [],
): ScriptText | { problem: string; node: Node } {
  const node = script.resolve(given)
  const refuse = (problem: string): ReturnType<typeof textIn> => ({ problem, node })
  const shown = (part: Node): string => oneLine(keyed.source.slice(...rangeOf(part)), 40)
  const inside = (inner: Node, step: Step): ReturnType<typeof textIn> => {
    const found = textIn(inner, script, keyed, [...within, node])
    return 'pieces' in found ? { ...found, steps: [...found.steps, step] } : found
  }
  const joined = (parts: Node[], separator?: string): ScriptText => {
    const pieces = parts.map((part) => pieceOf(part, keyed.source))
    const text = pieces.map((piece) => piece.text).join(separator ?? '')
    return { text, start: rangeOf(parts[0] ?? node)[0], pieces, separator, steps: [], script }
  }
  if (within.includes(node)) return refuse('refers to itself. Set "key" to a string.')

  // An early `return ''` does not count as a second return value.
  const returned = returnsOf(node)?.filter((value) => value.type !== 'StringLiteral' || value.value)
  if (returned?.[0] && returned.length === 1) return inside(returned[0], asIs)
  if (returned) return refuse(`is a function with ${returned.length || 'no'} return values. ${OWN_CONSTANT}`)

  switch (node.type) {
    case 'StringLiteral':
    case 'TemplateLiteral':
      return joined([node])
    case 'BinaryExpression':
      if (operandsOf(node).some(isLiteral)) return joined(operandsOf(node))
      return refuse('has no text of its own, and only joins other values. Set "key" to one of them.')
    case 'TaggedTemplateExpression': {
      // LangChain's `context` dedents, but as a function that name could be anything.
      const step = nameOf(node.tag) === 'context' ? dedent : FUNCTIONS.get(nameOf(node.tag))
      if (step) return inside(node.quasi, step)
      return refuse(`has the tag ${shown(node.tag)}, whose result is unknown. Use dedent, or no tag.`)
    }
    case 'CallExpression':
    case 'NewExpression': {
      const { callee, arguments: inputs } = node
      const [first] = inputs
      const name = nameOf(callee)
      const object = callee.type === 'MemberExpression' ? callee.object : undefined
      const [method, step] = [METHODS.get(name), FUNCTIONS.get(name)]
      if (object && method) return inside(object, method)
      if (first && step && inputs.length === 1) return inside(first, step)
      const array = object && name === 'join' ? script.resolve(object) : undefined
      if (array?.type === 'ArrayExpression' && first?.type === 'StringLiteral') {
        const items = array.elements.filter((item) => item !== null)
        if (!items.some(isLiteral))
          return refuse('has no text of its own, and only joins other values. Set "key" to one of them.')
        if (items.some(({ type }) => type === 'SpreadElement'))
          return refuse(
            'spreads one array into another. Join that one first, and list the result as an item.',
          )
        return joined(items, first.value)
      }
      if (inputs.some((input) => bare(input).type === 'ObjectExpression'))
        return refuse(
          `is made by ${name ?? shown(callee)}(). ${nameOneOf(keyed, [...script.membersOf(node).keys()])}`,
        )
      return refuse(
        `is computed by ${name ?? shown(callee)}(). Give prompt() the file or constant that has the text, or move the text to a constant.`,
      )
    }
    case 'ObjectExpression':
    case 'ArrayExpression':
    case 'ClassDeclaration': {
      const kind = { ObjectExpression: 'an object', ArrayExpression: 'a list', ClassDeclaration: 'a class' }
      return refuse(`is ${kind[node.type]}. ${nameOneOf(keyed, [...script.membersOf(node).keys()])}`)
    }
    case 'ConditionalExpression':
    case 'LogicalExpression':
      return refuse(`is chosen by a condition. ${OWN_CONSTANT}`)
    case 'Identifier': {
      const binding = script.bindingOf(node.name, node)
      if (binding && 'source' in binding && binding.source?.type === 'StringLiteral')
        return refuse(`comes from "${binding.source.value}". Give prompt() that file.`)
      return refuse(`is the variable ${node.name}, which has no single constant value. ${OWN_CONSTANT}`)
    }
    default:
      return refuse(`is ${shown(node)}, which is not a string. Set "key" to a string.`)
  }
}

const isLiteral = ({ type }: Node): boolean => type === 'StringLiteral' || type === 'TemplateLiteral'

function operandsOf(node: Node): Node[] {
  return node.type === 'BinaryExpression' && node.operator === '+'
    ? [...operandsOf(node.left), node.right]
    : [node]
}

function pieceOf(node: Node, source: string): Piece {
  if (node.type === 'StringLiteral') return { node, text: node.value, expressions: [] }
  if (node.type !== 'TemplateLiteral') {
    const mark = `\${${withLineFeeds(source.slice(...rangeOf(node)))}}`
    return { node, text: mark, expressions: [{ mark, node }] }
  }
  const { quasis } = node
  const expressions = node.expressions.map((inner, index) => ({
    mark: withLineFeeds(source.slice(quasis[index]?.end ?? 0, quasis[index + 1]?.start ?? 0)),
    node: inner,
  }))
  const text = quasis.map(
    ({ value }, index) => (value.cooked ?? value.raw) + (expressions[index]?.mark ?? ''),
  )
  return { node, text: text.join(''), expressions }
}
