/** Memoizes `read` for as long as its argument lives, so that several rules share the work. */
export function once<Subject extends object, Reading>(
  read: (subject: Subject) => Reading,
): (subject: Subject) => Reading {
  const readings = new WeakMap<Subject, Reading>()
  return (subject) => {
    const known = readings.get(subject)
    if (known !== undefined || readings.has(subject)) return known as Reading
    const reading = read(subject)
    readings.set(subject, reading)
    return reading
  }
}

/** Memoizes `read` for texts that recur in run after run, such as a prompt or a tool's name. */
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
