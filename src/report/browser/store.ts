import { groupBy } from '../../util/group-by.ts'
import type { Detail, OverviewRow, ReportData } from '../html/data.ts'

const read = (id: string): unknown => JSON.parse(document.getElementById(id)?.textContent ?? '')

export const report = read('report') as ReportData

const byTask = groupBy(report.rows, ({ taskId, trial }) => (taskId && trial ? taskId : ''))

export function detailOf({ id }: OverviewRow): Detail {
  const detail = read(`trace-${id}`) as Detail
  const [first] = detail.entries
  if (first && detail.prompt !== undefined) first.text = report.prompts[detail.prompt] ?? ''
  return detail
}

/** The trials of a task, if it has more than one. */
export function trialsOf(taskId: string | undefined): OverviewRow[] {
  const trials = (taskId && byTask.get(taskId)) || []
  return trials.length > 1 ? trials : []
}

const byVariants = groupBy(report.rows, ({ variantsId = '' }) => variantsId)

/** The trials of each of a task's variants, if it has more than one. */
export function variantsOf(variantsId: string | undefined): OverviewRow[][] {
  const variants = groupBy((variantsId && byVariants.get(variantsId)) || [], ({ variant = '' }) => variant)
  return variants.size > 1 ? [...variants.values()] : []
}
