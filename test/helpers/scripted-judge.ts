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
