import type { OverviewRow } from '../html/data.ts'

/**
 * The URL parameters that choose a view.
 * The others are the list's search, filters and order, which every link keeps.
 */
const VIEWS = ['trace', 'trials', 'variants', 'optimization'] as const

export const currentParams = (): URLSearchParams => new URLSearchParams(location.hash.slice(1))

/** The address of a view, or with none that of the overview. */
export function linkTo(view?: (typeof VIEWS)[number], id = ''): string {
  const params = currentParams()
  for (const name of VIEWS) params.delete(name)
  return `#${new URLSearchParams([...(view ? [[view, id]] : []), ...params])}`
}

export const traceLink = ({ id }: OverviewRow): string => linkTo('trace', id)
