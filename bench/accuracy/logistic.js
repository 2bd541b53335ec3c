const SWEEPS = 150

export const sigmoid = (logit) => 1 / (1 + Math.exp(-logit))

/**
 * Logistic regression by coordinate descent. An example is `{ inputs: [name, value][], label, weight }`.
 * `priorOf(name)` gives `{ mean, strength, least, most }`: where a weight rests without data, how firmly, and its bounds.
 */
export function fitLogistic(examples, priorOf) {
  const columns = new Map()
  for (const [row, { inputs }] of examples.entries())
    for (const [name, value] of inputs) {
      if (!columns.has(name))
        columns.set(name, {
          cells: [],
          weight: 0,
          mean: 0,
          least: -Infinity,
          most: Infinity,
          ...priorOf(name),
        })
      columns.get(name).cells.push([row, value])
    }
  const logits = examples.map(() => 0)
  for (let sweep = 0; sweep < SWEEPS; sweep++)
    for (const column of columns.values()) {
      let slope = column.strength * (column.weight - column.mean)
      let curvature = column.strength
      for (const [row, value] of column.cells) {
        const chance = sigmoid(logits[row])
        slope += examples[row].weight * (chance - examples[row].label) * value
        curvature += examples[row].weight * chance * (1 - chance) * value ** 2
      }
      const wanted = column.weight + Math.max(-1, Math.min(1, -slope / curvature))
      const step = Math.min(column.most, Math.max(column.least, wanted)) - column.weight
      column.weight += step
      for (const [row, value] of column.cells) logits[row] += step * value
    }
  return new Map([...columns].map(([name, { weight }]) => [name, weight]))
}
