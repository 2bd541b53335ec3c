import type { Run } from '../../trace/view.ts'
import { asObjects, type JsonObject } from '../../util/json.ts'
import { oneLine } from '../../util/text.ts'
import { applyRules, arithmeticIn } from '../rules/index.ts'
import type { Evidence, RuleSignal, SignalKind } from '../types.ts'
import { type Ruling, subjectOf, toRuling } from './verdicts.ts'

/** How many items of each kind the judge is shown. Signals beyond the limit count as if there were no judge. */
const MOST = { suspected: 30, proved: 20, calculated: 30 }

/** A line shown to the judge after the run, under `label`. If the run is split, it goes in the part that has `at`. */
export interface Remark {
  label: string
  text: string
  at: Evidence | undefined
}

/** The rules' signals and calculations, as the judge is shown them. */
export interface Docket {
  remarks: Remark[]
  /** Reads the rulings in a reply, and replaces each signal's number with its pattern, step and quote. */
  rulingsIn(reply: JsonObject): Ruling[]
}

const cite = ({ step, quote, note }: Evidence): string =>
  `step ${step}, "${quote.replace(/\s+/g, ' ')}"${note ? ` (${oneLine(note, 200)})` : ''}`

export function docketOf(run: Run): Docket {
  const signals = applyRules(run)
  // If there are too many signals, keep the latest, because the user reads the end of the run.
  const latest = (kind: SignalKind, most: number): RuleSignal[] =>
    signals
      .filter((signal) => signal.kind === kind)
      .sort((a, b) => subjectOf(b).step - subjectOf(a).step)
      .slice(0, most)
      .sort((a, b) => subjectOf(a).step - subjectOf(b).step)
  const unsupported = latest('unsupported', MOST.suspected)
  const leads = latest('lead', MOST.suspected - unsupported.length)
  const numbered = [...unsupported, ...leads, ...latest('proof', MOST.proved)]
  return {
    remarks: [
      ...numbered.map(({ kind, pattern, description, evidence }, index) => ({
        label: kind === 'proof' ? 'what the rules proved' : 'what the rules suspect',
        text: `${index + 1}. ${pattern} at ${evidence.slice(-1).map(cite)}: ${oneLine(description, 400)}`,
        at: evidence.at(-1),
      })),
      ...arithmeticIn(run)
        .slice(-MOST.calculated)
        .map((at) => ({ label: 'figures that the rules could calculate', text: cite(at), at })),
    ],
    rulingsIn({ rulings, agreed }) {
      const onSuspects = asObjects(rulings).flatMap((ruling) => {
        const signal = numbered[Number(ruling.number) - 1]
        return signal && signal.kind !== 'proof' ? toRuling({ ...ruling, ...subjectOf(signal) }) : []
      })
      // With `decidedBy: 'judge'`, a proof counts only if the judge would have reported it.
      const onProofs = [agreed].flat().flatMap((number): Ruling[] => {
        const signal = numbered[Number(number) - 1]
        if (signal?.kind !== 'proof') return []
        const { severity, confidence } = signal
        return [{ ...subjectOf(signal), reason: '', upheld: true, severity, confidence }]
      })
      return [...onSuspects, ...onProofs]
    },
  }
}
