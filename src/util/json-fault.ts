import { messageOf } from './errors.ts'

/** The index of the line at which these lines stop being JSON. The parser does not always say where that is. */
export function faultyLineOf(lines: string[]): number {
  let [low, high] = [
    0,
    Math.max(
      0,
      lines.findLastIndex((line) => line.trim()),
    ),
  ]
  while (low < high) {
    const middle = (low + high) >> 1
    if (couldGoOn(`${lines.slice(0, middle + 1).join('\n')}\n`)) low = middle + 1
    else high = middle
  }
  return low
}

function couldGoOn(start: string): boolean {
  try {
    JSON.parse(start)
    return true
  } catch (error) {
    const message = messageOf(error)
    return (
      message.startsWith('Unexpected end') || Number(/ at position (\d+)/.exec(message)?.[1]) >= start.length
    )
  }
}
