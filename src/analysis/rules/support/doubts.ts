import type { Place, Step } from '../../../trace/view.ts'
import { once } from '../../../util/once.ts'
import { type Conversation, givenAt } from '../../conversations/conversation.ts'
import type { Evidence } from '../../types.ts'
import { type Claim, claimsIn, claimsOf } from '../claims/claim.ts'
import { Sources } from '../context/sources.ts'
import { quoting, quotingResult, type Signal } from '../detectors/detector.ts'
import { withoutCode } from '../reading/replies.ts'
import { bindings } from './bindings.ts'
import { checks } from './checks.ts'
import { citations } from './citations.ts'
import type { Doubt, SupportCheck } from './doubt.ts'
import { failedActions } from './failed-actions.ts'
import { figures } from './figures.ts'
import { flags } from './flags.ts'
import { identifiers } from './identifiers.ts'
import { inputDoubts } from './inputs.ts'
import { missingActions } from './missing-actions.ts'
import { moments } from './moments.ts'
import { names, quotations } from './names.ts'
import { states } from './states.ts'

const OF_VALUES: SupportCheck[] = [identifiers, figures]
const OF_REPORTS: SupportCheck[] = [
  moments,
  names,
  quotations,
  flags,
  states,
  bindings,
  failedActions,
  missingActions,
  checks,
  citations,
]

/** The conversation is read once per agent. With more agents than this it is read once for all, to stay linear. */
const MAX_READERS = 12
const MAY_HOLD_VALUE = /\d{4}|\d\.\d\d|[a-z#-]\d\d|\d[a-z]+\d|[$€£¥]\d|@|:\/\//i

type Doubts = (Doubt & { place: Place })[]

/** The claims in the text next to a call. Only lines that may have an identifier, link or amount are read. */
function valueClaimsOf({ text }: Step): Claim[] {
  const lines = MAY_HOLD_VALUE.test(text) ? withoutCode(text).split('\n') : []
  return claimsIn(lines.filter((line) => MAY_HOLD_VALUE.test(line)).join('\n'))
}

/**
 * Checks each reply and call against the sources that came before it. `signals` are the unsupported claims and values.
 * `workings` are the figures that the agent calculated, each with its calculation as the note.
 */
export const supportOf = once((run: Conversation): { signals: Signal[]; workings: Evidence[] } => {
  const [doubts, workings]: [Doubts, Evidence[]] = [[], []]
  const agents = new Set(run.originals?.map(({ agent }) => agent))
  if (agents.size < 2 || agents.size > MAX_READERS) read(run, () => true, doubts, workings)
  else for (const agent of agents) read(run, (step) => step.agent === agent, doubts, workings)
  // One signal for each quote: its first finding, or else its first lead.
  const signals = new Map<string, Signal>()
  for (const { quote, note, place, against, ...signal } of doubts.sort(
    (a, b) => a.place.step - b.place.step,
  )) {
    const earlier = signals.get(quote)
    if (earlier && (earlier.kind !== 'lead' || signal.kind === 'lead')) continue
    const evidence = [...(against ? [quotingResult(against)] : []), quoting(place, quote, note)]
    signals.set(quote, { ...signal, evidence })
  }
  return { signals: [...signals.values()], workings }
})

function read(run: Conversation, isOwn: (step: Step) => boolean, doubts: Doubts, workings: Evidence[]): void {
  const sources = new Sources(givenAt(run, run.steps.find(isOwn)?.step ?? 1))
  sources.isPartial ||= Boolean(run.branchedFrom?.isCut)
  for (const step of run.branchedFrom?.steps ?? []) {
    for (const message of step.given?.messages ?? []) sources.hear(message)
    sources.inherit(step)
  }
  const report = (found: Iterable<Doubt>, place: Place): void => {
    // If the agent saw something that the trace lacks, that may be the source, so the doubt is only a lead.
    for (const doubt of found)
      doubts.push({ ...doubt, place, ...(sources.isPartial && !doubt.against && { kind: 'lead' }) })
  }
  for (const step of run.steps) {
    for (const message of step.userMessages) sources.hear(message)
    for (const { text } of step.context ?? []) sources.learn(text)
    if (!isOwn(step)) {
      sources.inherit(step)
      continue
    }
    if (step.given) sources.brief(givenAt(run, step.step))
    for (const call of step.toolCalls) if (call.server) sources.learnFrom(call)
    const calls = step.toolCalls.filter((call) => !call.server)
    const isNarration = calls.length > 0
    const claims = isNarration ? valueClaimsOf(step) : claimsOf(step)
    const showWorking = (quote: string, working: string): void =>
      void workings.push(quoting(step, quote, `= ${working}`))
    for (const check of claims.length ? [...OF_VALUES, ...(isNarration ? [] : OF_REPORTS)] : [])
      report(check({ step, claims, sources, isNarration, showWorking }), step)
    // Without the task, nearly every first input would look invented.
    if (run.prompt || run.input) for (const call of calls) report(inputDoubts(call, sources), call)
    for (const call of calls) sources.learnFrom(call)
  }
}
