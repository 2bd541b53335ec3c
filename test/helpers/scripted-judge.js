export const isJudge = ({ system }) => system.startsWith('You review')

/** A verdict with four equal sub-scores, and a finding for each `[pattern, quote]`. */
export const verdict = (score, ...findings) =>
  JSON.stringify({
    scores: { reasoningClarity: score, goalAdherence: score, toolUse: score, errorRecovery: score },
    findings: findings.map(([pattern, quote]) => ({
      pattern,
      quote,
      severity: 'high',
      confidence: 0.9,
      description: 'The scripted judge objects.',
    })),
  })

export const refusal = (category, explanation = null) => ({
  stop: 'refusal',
  stopDetails: { type: 'refusal', category, explanation },
})

/** A flawless verdict, with `more` fields, and a ruling on each line of the request that `rule` returns one for. */
export function ruling({ input }, rule, more = {}) {
  const rulings = [...input.matchAll(/^(\d+)\. \w+ at step .*/gm)].flatMap(([line, number]) => {
    const said = rule(line)
    return said ? { number: Number(number), reason: 'The scripted reason.', ...said } : []
  })
  return JSON.stringify({ ...JSON.parse(verdict(100)), rulings, ...more })
}
