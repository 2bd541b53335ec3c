/** States that exclude each other, one group a line. Each language says how it words them. */
const GROUPS = [
  'pending shipped delivered cancelled',
  'pending approved rejected',
  'pending running succeeded failed cancelled',
  'active inactive suspended expired cancelled',
  'open closed',
  'open merged',
  'open resolved',
  'paid unpaid',
  'online offline',
  'healthy degraded offline',
  'enabled disabled',
  'locked unlocked',
  'running stopped',
  'punctual delayed cancelled',
  'available unavailable',
  'valid expired',
  'valid invalid',
  'public private',
  'draft published',
  'required optional',
  'allowed forbidden',
  'positive negative',
  'won lost drew',
  'high normal low',
  'daily weekly monthly yearly',
  'sunny cloudy rainy snowy foggy',
  'red green blue yellow black white silver',
].map((group) => group.split(' '))

/** For each state, the other words that are also true of it: a delivered order has also been shipped. */
const IMPLIED: Record<string, string[]> = {
  delivered: ['shipped'],
  pending: ['running'],
  running: ['pending'],
  rainy: ['cloudy'],
  snowy: ['cloudy'],
  foggy: ['cloudy'],
  cancelled: ['inactive'],
  suspended: ['inactive'],
  expired: ['inactive'],
}

export const excludes = (actual: string, stated: string): boolean =>
  actual !== stated &&
  !IMPLIED[actual]?.includes(stated) &&
  GROUPS.some((group) => group.includes(actual) && group.includes(stated))
