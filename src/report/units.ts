import type { Spend } from '../gateway/limits.ts'
import type { Interval } from '../stats/basic.ts'
import { plural } from '../util/text.ts'

// The HTML report runs these in the browser too.

/** The placeholder for a cell that has no value. */
export const NONE = '–'

export const formatCount = (count: number): string =>
  String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',')

/** Points out of 100, with a decimal only where there is one. */
export const formatPoints = (points: number): string => String(Number(points.toFixed(1)))

export const formatPercent = (rate: number): string => `${Math.round(rate * 100)}%`

export const formatRange = ({ low, high }: Interval, format: (value: number) => string): string =>
  `${format(low)} to ${format(high)}`

export function formatUsd(usd: number | undefined): string {
  if (usd === undefined) return 'unknown'
  if (usd === 0) return '$0'
  return usd < 0.00005 ? '<$0.0001' : `$${usd.toFixed(usd < 1 ? 4 : 2)}`
}

export const formatCost = (usd: number | undefined): string =>
  usd === undefined ? 'cost unknown' : formatUsd(usd)

/** The total cost, or undefined if any part's cost is unknown. */
export function totalUsd(parts: { usd?: number | undefined }[]): number | undefined {
  return parts.reduce<number | undefined>(
    (total, { usd }) => (total === undefined || usd === undefined ? undefined : total + usd),
    0,
  )
}

export function formatSpend({ calls, tokens, usd, brokenOff }: Spend): string {
  const more = brokenOff ? `, and an unknown amount on ${brokenOff} that broke off` : ''
  return `${plural(calls, 'call')}, ${formatCount(tokens)} tokens, ${formatCost(usd)}${more}`
}

export function formatMs(ms: number | undefined): string {
  if (ms === undefined) return NONE
  if (ms < 1000) return `${Math.round(ms)} ms`
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${(ms / 60_000).toFixed(1)} min`
}
