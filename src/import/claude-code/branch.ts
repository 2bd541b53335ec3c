// A transcript is a tree. A rewind forks it and abandons a branch.
// Parallel calls and hooks also fork it, but all of their branches are kept.
import { isDeepStrictEqual } from 'node:util'
import { has, unreadLine } from '../session.ts'
import type { TranscriptLine } from './lines.ts'

export interface LinkedLine extends TranscriptLine {
  uuid?: string
  /** Null for a root. Undefined if the line has no such field. */
  parentUuid?: string | null
}

interface Node {
  line: LinkedLine
  /** Its nearest ancestor that is a message. */
  parent: Node | undefined
  /** Its nearest ancestor that is a user's request. */
  turn: Node | undefined
  children: Node[]
}

const isSaid = (line: TranscriptLine): boolean => Boolean(line.isMessage || line.response)
const isRequest = (line: TranscriptLine): boolean =>
  Boolean(line.isMessage) && !line.isMeta && !line.isSummary && has(line, 'user') && !has(line, 'tool.result')
const isSameReply = (a: TranscriptLine, b: TranscriptLine): boolean =>
  Boolean(a.replyId) && a.replyId === b.replyId

/** The lines in order, without the branches that a rewind abandoned. */
export function liveLines(lines: LinkedLine[]): TranscriptLine[] {
  const nodes = treeOf(lines)
  // Follow the path from the root to the last message. `next` maps each message on it to the next message, and
  // `nextRequest` maps each request to the next request.
  const next = new Map<Node | undefined, Node>()
  const nextRequest = new Map<Node | undefined, Node>()
  const leaf = nodes.findLast(({ line }) => line.response || isRequest(line))
  for (let node = leaf; node; node = node.parent) {
    next.set(node.parent, node)
    if (isRequest(node.line)) nextRequest.set(node.turn, node)
  }

  const dropped = new Set<Node | undefined>()
  const passed = new Set<Node>()
  return nodes.flatMap((node): TranscriptLine[] => {
    const { line, parent, turn } = node
    passed.add(node)
    const rival = isRequest(line) ? nextRequest.get(turn) : replacementOf(node, next.get(parent))
    if (!dropped.has(parent) && (!rival || rival === node)) return [line]
    dropped.add(node)
    if (rival && !parent && passed.has(rival))
      return [unreadLine(line.where, 'starts a second conversation within the session')]
    return has(line, 'unread')
      ? [{ where: line.where, events: line.events.filter(({ name }) => name === 'unread') }]
      : []
  })
}

/** The message that replaced a reply, if the session was rewound to before that reply. */
function replacementOf({ line, parent }: Node, other: Node | undefined): Node | undefined {
  if (!line.response || !parent || !other || isSameReply(line, parent.line)) return undefined
  const isOtherReply =
    other.line.response && !isSameReply(other.line, line) && !isSameReply(other.line, parent.line)
  return isOtherReply || isRequest(other.line) ? other : undefined
}

/** A line with an unknown parent follows the previous message, so lines are dropped only for a definite rewind. */
function treeOf(lines: LinkedLine[]): Node[] {
  // Some writers give every line a null parent.
  const hasLinks = !lines.some(({ response, parentUuid }) => response && parentUuid === null)
  const nearest = new Map<string | null | undefined, Node | undefined>()
  const nodes: Node[] = []
  let last: Node | undefined
  for (const line of lines) {
    const { uuid, parentUuid } = line
    const isRoot = parentUuid === null && hasLinks && isRequest(line)
    const parent = isRoot ? undefined : nearest.has(parentUuid) ? nearest.get(parentUuid) : last
    // Compaction may write messages again, under new ids.
    let node = parent?.children.find(
      (child) =>
        line.time && child.line.time === line.time && isDeepStrictEqual(child.line.events, line.events),
    )
    if (!node) {
      node = { line, parent, turn: parent && isRequest(parent.line) ? parent : parent?.turn, children: [] }
      nodes.push(node)
      if (isSaid(line)) parent?.children.push(node)
    }
    if (isSaid(line)) last = node
    if (uuid) nearest.set(uuid, isSaid(line) ? node : parent)
  }
  return nodes
}
