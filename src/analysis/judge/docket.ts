import type { Run } from '../../trace/view.ts'
import { asObjects, type JsonObject } from '../../util/json.ts'
import { oneLine } from '../../util/text.ts'
import { applyRules, arithmeticIn } from '../rules/index.ts'
import type { Evidence, RuleSignal, SignalKind } from '../types.ts'
import { type Ruling, subjectOf, toRuling } from './verdicts.ts'

/** The most of each list that goes into a request. A signal that is left out is treated as with no judge. */
const MOST = { suspected: 30, proved: 20, calculated: 30 }

/** A line that the judge is shown after the run, under `label`, in the part that holds the words `at`. */
export interface Remark {
  label: string
  text: string
  at: Evidence | undefined
}

/** What the rules put before the judge. */
export interface Docket {
  remarks: Remark[]
  /** The rulings in a reply, each naming its signal in place of a number. */
  rulingsIn(reply: JsonObject): Ruling[]
}

const cite = ({ step, quote, note }: Evidence): string =>
  `step ${step}, "${quote.replace(/\s+/g, ' ')}"${note ? ` (${oneLine(note, 200)})` : ''}`

export function docketOf(run: Run): Docket {
  const signals = applyRules(run)
  // The last words of a run are the ones that its user reads, so they are the last to be left out.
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
