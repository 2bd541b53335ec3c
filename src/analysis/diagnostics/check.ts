import type { Run } from '../../trace/view.ts'
import type { Diagnostic } from '../types.ts'

export type Excess = Pick<Diagnostic, 'description' | 'step'>

/** One diagnostic. */
export interface DiagnosticCheck {
  defaultLimit: number
  remedy: string
  /** It measures the run as a whole, and not each of its conversations. */
  isOfRun?: boolean
  measure(run: Run, limit: number): Iterable<Excess>
  /** Why this run cannot be measured, if it cannot. */
  obstacle?(run: Run): string | undefined
}
