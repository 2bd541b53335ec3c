import type { TranscriptLine } from './lines.ts'

const textOf = ({ events }: TranscriptLine): string =>
  events.flatMap(({ name, data }) => (name === 'user' || name === 'context' ? data.text : [])).join('\n')

/**
 * Keeps the queue's lines only for messages that the model got and that have no line of their own.
 * A message is added by `enqueue`. `remove` hands it to the running turn, `dequeue` starts a turn with it,
 * and `popAll` returns it to the editor.
 */
export function withQueueApplied<Line extends TranscriptLine>(lines: Line[]): Line[] {
  const waiting: Line[] = []
  const kept = new Set<Line>()
  /** The queue's lines since the last reply, and the other lines' texts, which may repeat them. */
  const recent = new Set<Line>()
  let said: string[] = []
  for (const line of lines) {
    const { queued } = line
    if (queued === 'enqueue') {
      waiting.push(line)
      recent.add(line)
    } else if (queued) {
      const at = Math.max(0, waiting.map(textOf).indexOf(textOf(line)))
      const taken = queued === 'popAll' ? waiting.splice(0) : waiting.splice(at, 1)
      for (const other of taken) if (!recent.delete(other)) kept.delete(other)
      if (!line.events.length) line.events = taken[0]?.events ?? []
      if (queued === 'remove') recent.add(line)
    } else if (!line.response) said.push(textOf(line))
    else {
      for (const other of recent) if (!said.some((text) => text.includes(textOf(other)))) kept.add(other)
      recent.clear()
      said = []
    }
  }
  return lines.filter((line) => !line.queued || kept.has(line))
}
