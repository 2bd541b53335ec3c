import { createRequire } from 'node:module'
import type * as Babel from '@babel/parser'
import type { Node } from '@babel/types'
import { messageOf } from '../../util/errors.ts'
import { once } from '../../util/once.ts'
import { formatOf, type KeyedSource, keyError, lineAt } from './key.ts'

type Member = [name: string, node: Node]

const PLUGINS: Babel.ParserPlugin[] = ['decorators-legacy', 'decoratorAutoAccessors']
const OPTIONS = { errorRecovery: true, attachComment: false, createParenthesizedExpressions: true }

export const babel = (): typeof Babel => createRequire(import.meta.url)('@babel/parser')
export const rangeOf = ({ start, end }: Node): [number, number] => [start ?? 0, end ?? 0]

const isNode = (value: unknown): value is Node => typeof (value as Node | null)?.type === 'string'
const childrenOf = (node: Node): Node[] => Object.values(node).flat().filter(isNode)
const isFunction = (node: Node): node is Extract<Node, { params: unknown; body: Node }> =>
  'params' in node && 'body' in node

/** The name of a property, variable or callee: `c` for `a.b.c`. */
export function nameOf(node: Node | null | undefined, isComputed = false): string | undefined {
  if (node?.type === 'StringLiteral' || node?.type === 'NumericLiteral') return String(node.value)
  if (node?.type === 'MemberExpression') return nameOf(node.property, node.computed)
  if (node?.type === 'PrivateName') return `#${node.id.name}`
  return node?.type === 'Identifier' && !isComputed ? node.name : undefined
}

/** An expression without the parentheses and type assertions around it. */
export function bare(node: Node): Node {
  const isWrapper = /^(?:Parenthesized|TS(?:As|Satisfies|NonNull))Expression$|^TSTypeAssertion$/.test(
    node.type,
  )
  return isWrapper && 'expression' in node && isNode(node.expression) ? bare(node.expression) : node
}

/** A file of TypeScript, JavaScript or JSON, parsed and never run. */
export class Script {
  readonly root: Node
  readonly #keyed: KeyedSource

  constructor(keyed: KeyedSource) {
    const { file, source } = keyed
    const plugins = [...PLUGINS]
    if (/tsx?$/i.test(file)) plugins.push('typescript')
    if (!/ts$/i.test(file)) plugins.push('jsx')
    this.#keyed = keyed
    try {
      this.root =
        formatOf(file) === 'json'
          ? babel().parseExpression(source, OPTIONS)
          : babel().parse(source, { ...OPTIONS, plugins, sourceType: 'unambiguous' }).program
    } catch (error) {
      const reason = messageOf(error).replace(/\.? \(\d+:\d+\)$/, '')
      throw keyError(keyed, `cannot be read, as the file does not parse: ${reason}.`, Object(error).pos)
    }
  }

  /** The members that a key can name next. Inside a function or call, the least nested one of each name wins. */
  membersOf(holder: Node): Map<string, () => Node> {
    const node = this.resolve(holder)
    const isDeep = !/^(?:Program|ObjectExpression|ArrayExpression)$/.test(node.type)
    const members = new Map<string, () => Node>()
    let level: Member[] =
      node.type === 'ArrayExpression'
        ? node.elements.flatMap((element, index): Member[] => (element ? [[String(index), element]] : []))
        : childrenOf(node).flatMap(namedIn)
    while (level.length) {
      const named = level
      for (const [name] of named) if (!members.has(name)) members.set(name, () => this.#theOnly(name, named))
      level = isDeep ? level.flatMap(([, value]) => childrenOf(value).flatMap(namedIn)) : []
    }
    return members
  }

  /** Follows a name, or `a.b`, to its value in this file. Anything else is returned as it is. */
  resolve(given: Node, followed: Node[] = []): Node {
    const node = bare(given)
    if (followed.includes(node)) return node
    const trail = [...followed, node]
    let next: Node | null | undefined
    if (node.type === 'Identifier') {
      const binding = this.bindingOf(node.name, node)
      if (binding?.type === 'VariableDeclarator' && binding.id.type === 'Identifier')
        next = assignedIn(this.root).has(node.name) ? undefined : binding.init
      else if (binding?.type === 'FunctionDeclaration' || binding?.type === 'ClassDeclaration') next = binding
    } else if (node.type === 'MemberExpression') {
      const object = this.resolve(node.object, trail)
      if (object.type === 'ObjectExpression')
        next = object.properties.flatMap(namedIn).findLast(([name]) => name === nameOf(node))?.[1]
    }
    return next ? this.resolve(next, trail) : node
  }

  /** The declaration, parameter or import that `name` means at `place`. */
  bindingOf(name: string, place: Node, scope: Node = this.root): Node | undefined {
    const [start, end] = rangeOf(place)
    const children = childrenOf(scope)
    const inner = children.find((child) => rangeOf(child)[0] <= start && end <= rangeOf(child)[1])
    return (
      (inner && this.bindingOf(name, place, inner)) ??
      (isFunction(scope) ? scope.params : []).find((parameter) => mentions(parameter, name)) ??
      children.flatMap(declarationsIn).find((declaration) => declares(declaration, name))
    )
  }

  #theOnly(name: string, members: Member[]): Node {
    const named = members.filter(([other]) => other === name).map(([, value]) => this.resolve(value))
    // An export or a shorthand property only repeats the variable that it is named after.
    const own = named.filter((value) => nameOf(value) !== name || value.type !== 'Identifier')
    const [first, ...others] = new Set(own.length ? own : named.slice(0, 1))
    if (first && !others.length) return first
    const lines = own.map((value) => lineAt(this.#keyed.source, rangeOf(value)[0])).join(', ')
    throw keyError(
      this.#keyed,
      `is ambiguous: "${name}" is on lines ${lines}. Move the text to a constant of its own, and set "key" to that constant.`,
    )
  }
}

/** The values that a function returns. Undefined if `node` is not a function. */
export function returnsOf(node: Node): Node[] | undefined {
  if (!isFunction(node)) return undefined
  const within = (inner: Node): Node[] => {
    if (inner.type === 'ReturnStatement') return inner.argument ? [inner.argument] : []
    return isFunction(inner) ? [] : childrenOf(inner).flatMap(within)
  }
  return node.body.type === 'BlockStatement' ? within(node.body) : [node.body]
}

/** The outermost named declarations and properties in `node`. */
function namedIn(node: Node): Member[] {
  const member = (name: string | undefined, value: Node | null | undefined): Member[] =>
    name !== undefined && value ? [[name, value]] : childrenOf(node).flatMap(namedIn)
  switch (node.type) {
    case 'VariableDeclarator':
      return member(nameOf(node.id), node.init)
    case 'AssignmentPattern':
      return member(nameOf(node.left), node.right)
    case 'FunctionDeclaration':
    case 'ClassDeclaration':
      return member(nameOf(node.id), node)
    case 'TSEnumMember':
      return member(nameOf(node.id), node.initializer)
    case 'ObjectPattern':
      return node.properties.flatMap((property) => ('value' in property ? namedIn(property.value) : []))
    case 'ObjectProperty':
    case 'ClassProperty':
    case 'ClassPrivateProperty':
      return member(nameOf(node.key, 'computed' in node && node.computed), node.value)
    case 'ObjectMethod':
    case 'ClassMethod':
      return member(nameOf(node.key, node.computed), node)
    case 'ExportSpecifier':
      return member(nameOf(node.exported), node.local)
    case 'ImportSpecifier':
    case 'ImportDefaultSpecifier':
      return member(node.local.name, node.local)
    case 'ExportDefaultDeclaration':
      return [['default', node.declaration], ...namedIn(node.declaration)]
    case 'AssignmentExpression': {
      // As in `exports.NAME = …` and `this.name = …`. The names of `module.exports = {…}` are inside it.
      const name =
        node.left.type === 'MemberExpression' && node.operator === '=' ? nameOf(node.left) : undefined
      return name === 'exports' ? [['default', node.right], ...namedIn(node.right)] : member(name, node.right)
    }
    default:
      return member(undefined, undefined)
  }
}

function declarationsIn(node: Node): Node[] {
  if (node.type === 'VariableDeclaration') return node.declarations
  if (node.type === 'ExportNamedDeclaration' && node.declaration) return declarationsIn(node.declaration)
  return /^(?:(?:Function|Class|Import|ExportNamed)Declaration)$/.test(node.type) ? [node] : []
}

function declares(node: Node, name: string): boolean {
  if (node.type === 'ImportDeclaration') return node.specifiers.some(({ local }) => local.name === name)
  if (node.type === 'ExportNamedDeclaration') return Boolean(node.source) && mentions(node, name)
  return 'id' in node && isNode(node.id) && mentions(node.id, name)
}

function mentions(node: Node, name: string): boolean {
  if (node.type === 'AssignmentPattern') return mentions(node.left, name)
  return node.type === 'Identifier'
    ? node.name === name
    : childrenOf(node).some((child) => mentions(child, name))
}

const assignedIn = once((root: Node): Set<string> => {
  const within = (node: Node): string[] => {
    const target =
      node.type === 'AssignmentExpression' ? node.left : node.type === 'UpdateExpression' && node.argument
    return [
      ...(target && target.type === 'Identifier' ? [target.name] : []),
      ...childrenOf(node).flatMap(within),
    ]
  }
  return new Set(within(root))
})
