import type { Comparison, Detail, OverviewRow, ReportData } from '../html/data.ts'

const read = (id: string): unknown => JSON.parse(document.getElementById(id)?.textContent ?? 'null')

export const report = read('report') as ReportData

export function detailOf({ id }: OverviewRow): Detail {
  const detail = read(`trace-${id}`) as Detail
  const [first] = detail.entries
  if (first && detail.prompt !== undefined) first.text = report.prompts[detail.prompt] ?? ''
  return detail
}

export const comparisonOf = (id: string | null): Comparison | null =>
  read(`comparison-${id}`) as Comparison | null
