import type { Json } from '../util/json.ts'

/**
 * Sorts the items that answer one of `callIds` into the order of the calls, and leaves the others in place. Once calls
 * are known only by name, nothing but order tells two results of one tool apart.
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
