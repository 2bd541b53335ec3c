import type { Trace } from '../../../analysis/types.ts'
import { TracegateError } from '../../../util/errors.ts'
import { checkOptions, is } from '../../../util/options.ts'
import { cannotCheck, type MatcherResult, traceOf } from './received.ts'

/** The most that the agent may use. The judge and the simulated user do not count. */
export interface UsageLimits {
  /** Input and output together. */
  tokens?: number
  usd?: number
  steps?: number
  /** Recorded time, so replay gives the same answer. */
  ms?: number
}

const MEASURES: Record<keyof UsageLimits, { of: (trace: Trace) => number | undefined; lacking: string }> = {
  tokens: {
    of: ({ steps, usage }) => (steps.some((step) => step.usage) ? usage.totalTokens : undefined),
    lacking: 'the trace has no token counts',
  },
  usd: {
    of: ({ usage }) => usage.usd,
    lacking: `the model's price is unknown. Give it in the plugin's "prices"`,
  },
  steps: { of: ({ steps }) => steps.length, lacking: '' },
  ms: { of: ({ ms }) => ms, lacking: 'the trace has no times' },
}

const RULES = Object.fromEntries(Object.keys(MEASURES).map((name) => [name, is.nonNegative]))

export function toStayWithin(received: unknown, limits: UsageLimits): MatcherResult {
  const trace = traceOf('toStayWithin', received)
  checkOptions('toStayWithin', limits, RULES)
  const rows = Object.entries(MEASURES).flatMap(([name, { of, lacking }]) => {
    const [limit, used] = [limits[name as keyof UsageLimits], of(trace)]
    if (limit === undefined) return []
    if (used === undefined) throw cannotCheck(`toStayWithin({ ${name} })`, lacking)
    return { isOver: used > limit, text: `  ${name.padEnd(6)}  ${Number(used.toFixed(6))} (limit ${limit})` }
  })
  if (!rows.length)
    throw new TracegateError('config', 'toStayWithin needs at least one of tokens, usd, steps and ms.')

  const over = rows.filter(({ isOver }) => isOver)
  const heading = over.length
    ? 'Expected the run to stay within its limits'
    : 'Expected the run to exceed a limit'
  return {
    pass: !over.length,
    message: () => `${heading}\n\n${(over.length ? over : rows).map(({ text }) => text).join('\n')}`,
  }
}
