/** How often each name occurs, the most frequent first. */
export function tally(names: string[]): [name: string, count: number][] {
  const counts = new Map<string, number>()
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1)
  return [...counts].sort((a, b) => b[1] - a[1])
}

export const formatTally = (names: string[]): string =>
  tally(names)
    .map(([name, count]) => (count > 1 ? `${name} ×${count}` : name))
    .join(', ')

/** The first `limit` lines, and one that counts the rest. */
export function firstOf(lines: string[], limit: number): string[] {
  return lines.length > limit ? [...lines.slice(0, limit), `and ${lines.length - limit} more`] : lines
}

/** The first `limit` items as text, and a line that points to the rest. */
export function capped<Item>(items: Item[], limit: number, format: (item: Item) => string): string[] {
  const lines = items.slice(0, limit).map(format)
  return items.length > limit ? [...lines, `And ${items.length - limit} more; --json has them all.`] : lines
}
