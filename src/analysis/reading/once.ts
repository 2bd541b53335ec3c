/** Gives `subject` itself to `new`, so that a subclass adds its private fields to that. */
class Lent {
  constructor(subject: object) {
    // biome-ignore lint/correctness/noConstructorReturn: this is its whole purpose
    return subject
  }
}

/** Remembers a reading for as long as its subject lives, so that several rules share the work. */
export function once<Subject extends object, Reading>(
  read: (subject: Subject) => Reading,
): (subject: Subject) => Reading {
  // A private field is as hidden as an entry in a WeakMap, and costs the garbage collector far less.
  class Remembered extends Lent {
    readonly #reading: Reading

    constructor(subject: Subject, reading: Reading) {
      super(subject)
      this.#reading = reading
    }

    static of(subject: Subject): Reading {
      return (#reading in subject ? (subject as Remembered) : new Remembered(subject, read(subject))).#reading
    }
  }
  return Remembered.of
}

/** Remembers readings of texts that come up in run after run, such as a prompt or a tool's name. */
export function oncePerText<Reading>(
  read: (text: string) => Reading,
  capacity = 200,
): (text: string) => Reading {
  const readings = new Map<string, Reading>()
  return (text) => {
    const known = readings.get(text)
    if (known !== undefined || readings.has(text)) return known as Reading
    if (readings.size >= capacity) readings.clear()
    const reading = read(text)
    readings.set(text, reading)
    return reading
  }
}

export function addTo<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): Item[] {
  const group = groups.get(key) ?? []
  if (!group.length) groups.set(key, group)
  group.push(item)
  return group
}
