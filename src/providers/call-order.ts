import type { Json } from '../util/json.ts'

/**
 * Sorts tool results into the order of their calls, and leaves other items in place. After ids are removed, only the
 * order distinguishes two results of the same tool.
 */
export function inCallOrder<Item>(
  items: Item[],
  callIds: (Json | undefined)[],
  idOf: (item: Item) => Json | undefined,
): Item[] {
  const places = new Map(callIds.map((id, place) => [id, place]))
  const placeOf = (item: Item): number => (idOf(item) ? (places.get(idOf(item)) ?? -1) : -1)
  const results = items.filter((item) => placeOf(item) >= 0).sort((a, b) => placeOf(b) - placeOf(a))
  return items.map((item) => (placeOf(item) >= 0 ? (results.pop() ?? item) : item))
}
