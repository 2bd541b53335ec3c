/** Remembers a reading for as long as its subject lives, so that several rules share the work. */
export function once<Subject extends object, Reading>(
  read: (subject: Subject) => Reading,
): (subject: Subject) => Reading {
  const readings = new WeakMap<Subject, Reading>()
  return (subject) => {
    if (!readings.has(subject)) readings.set(subject, read(subject))
    return readings.get(subject) as Reading
  }
}

export function addTo<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): Item[] {
  const group = groups.get(key) ?? []
  if (!group.length) groups.set(key, group)
  group.push(item)
  return group
}
