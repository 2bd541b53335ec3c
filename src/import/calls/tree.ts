import { byStart, CLOCK_STEP, type Operation, type Wrapper } from './operation.ts'

/** Gives the function that finds the nearest operation above one for which `matches` holds. */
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

/** The wrappers that tell of a model call which the log does not hold. */
export function emptyWrappers(operations: Operation[]): Operation<Wrapper>[] {
  const wrappers = operations.filter((operation) => operation.kind === 'wrapper')
  const calls = operations.filter((operation) => operation.kind === 'model').sort(byStart)
  if (!calls.length) return wrappers
  let [next, latestEnd] = [0, -Infinity]
  // By time, since exports leave out the spans that would link the two.
  return wrappers
    .filter(({ calledModel }) => calledModel)
    .sort((a, b) => a.end - b.end)
    .filter((wrapper) => {
      for (let call = calls[next]; call && call.start <= wrapper.end; call = calls[++next])
        latestEnd = Math.max(latestEnd, call.end)
      return latestEnd < wrapper.start + Math.min(CLOCK_STEP, (wrapper.end - wrapper.start) / 2)
    })
}
