/** Whether the expected call at one index accepts the actual call at another. */
export type Fits = (wanted: number, made: number) => boolean

/** For each actual call that has a partner, the index of the expected one. */
export type Pairs = Map<number, number>

export const range = (from: number, to: number): number[] =>
  Array.from({ length: to - from }, (_, index) => from + index)

/** Pairs as many calls as possible, in any order (Kuhn's algorithm). */
export function pairFreely(wanted: number[], made: number[], fits: Fits): Pairs {
  const pairs: Pairs = new Map()
  function place(one: number, tried: Set<number>): boolean {
    const call =
      made.find((other) => !pairs.has(other) && fits(one, other)) ??
      made.find((other) => {
        if (tried.has(other) || !fits(one, other)) return false
        return place(pairs.get(other) as number, tried.add(other))
      })
    if (call !== undefined) pairs.set(call, one)
    return call !== undefined
  }
  for (const one of wanted) place(one, new Set())
  return pairs
}

/** Pairs each step's calls, in any order, with the expected ones at the same positions. */
export function pairByStep(wantedCount: number, steps: number[], fits: Fits): Pairs {
  return new Map(
    [...new Set(steps)].flatMap((step) => {
      const made = range(steps.indexOf(step), steps.lastIndexOf(step) + 1)
      return [
        ...pairFreely(
          made.filter((index) => index < wantedCount),
          made,
          fits,
        ),
      ]
    }),
  )
}
