import type { Run } from '../../trace/view.ts'
import type { Diagnostic } from '../types.ts'

export type Excess = Pick<Diagnostic, 'description' | 'step'>

/** One diagnostic. */
export interface DiagnosticCheck {
  defaultLimit: number
  remedy: string
  /** True to measure the whole run once. By default, each conversation is measured separately. */
  isOfRun?: boolean
  measure(run: Run, limit: number): Iterable<Excess>
  /** Returns the reason if this run cannot be measured. */
  obstacle?(run: Run): string | undefined
}
