import { byStart, CLOCK_STEP, type Operation, type Wrapper } from './operation.ts'

/** Returns a function that finds an operation's nearest ancestor for which `matches` holds. */
export function ancestorsIn(
  operations: Operation[],
  matches: (operation: Operation) => boolean,
): (operation: Operation) => Operation | undefined {
  const byId = new Map(operations.map((operation) => [operation.id, operation]))
  byId.delete(undefined)
  const found = new Map<Operation, Operation | undefined>()
  return (operation) => {
    const passed = new Set<Operation>()
    let above = byId.get(operation.parent)
    while (above && !matches(above) && !found.has(above) && !passed.has(above)) {
      passed.add(above)
      above = byId.get(above.parent)
    }
    const nearest = above && (matches(above) ? above : found.get(above))
    for (const other of passed) found.set(other, nearest)
    return nearest
  }
}

/** The wrapper spans whose model calls are missing from the log. */
export function emptyWrappers(operations: Operation[]): Operation<Wrapper>[] {
  const wrappers = operations.filter((operation) => operation.kind === 'wrapper')
  const calls = operations.filter((operation) => operation.kind === 'model').sort(byStart)
  if (!calls.length) return wrappers
  let [next, latestEnd] = [0, -Infinity]
  // Calls are matched to wrappers by time, since exports may omit the spans that link them.
  return wrappers
    .filter(({ calledModel }) => calledModel)
    .sort((a, b) => a.end - b.end)
    .filter((wrapper) => {
      for (let call = calls[next]; call && call.start <= wrapper.end; call = calls[++next])
        latestEnd = Math.max(latestEnd, call.end)
      return latestEnd < wrapper.start + Math.min(CLOCK_STEP, (wrapper.end - wrapper.start) / 2)
    })
}
