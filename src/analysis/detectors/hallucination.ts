import type { Run } from '../../trace/view.ts'
import { addTo } from '../../util/group-by.ts'
import { once } from '../../util/once.ts'
import { confidenceOf, lineOf } from '../fitted/model.ts'
import type { DoubtKind } from '../support/doubt.ts'
import { doubtsIn, type PlacedDoubt } from '../support/doubts.ts'
import { type Detector, quoting, quotingResult } from './detector.ts'

const MAX_COMPARED = 100
const WHOLE_SENTENCE = new Set<DoubtKind>(['content', 'heldContent', 'flag'])

const SAY_SO = 'Tell the agent to say so when a tool did not return a detail.'
const SHOW_WORKING =
  'Tell the agent to take figures from tool results only, and to show how it works out any other.'
const REREAD = 'Tell the agent to check its answer against the tool results before it replies.'
const KEEP_TO_RESULTS =
  'Tell the agent to answer only from what its tools returned, and to mark anything else as its own knowledge.'

const SUGGESTIONS: Record<DoubtKind, string> = {
  identifier: SAY_SO,
  location: SAY_SO,
  version: SAY_SO,
  moment: SAY_SO,
  name: SAY_SO,
  figure: SHOW_WORKING,
  count: SHOW_WORKING,
  working: 'Give the agent a tool for arithmetic, and tell it to use it.',
  quotation: 'Tell the agent to put only exact words in quotation marks.',
  unit: REREAD,
  flag: REREAD,
  state: REREAD,
  negation: REREAD,
  binding: REREAD,
  schedule: REREAD,
  content: KEEP_TO_RESULTS,
  heldContent: KEEP_TO_RESULTS,
  failedAction: 'Tell the agent to read the result of each action, and to report a failure as a failure.',
  missingAction:
    'Tell the agent that an action happens only through a tool, and to report it only after the result.',
  check: 'Tell the agent to run a check after its last change, and to report what it printed.',
  citation: 'Tell the agent to cite only sources that it has read, and to name those that failed to load.',
  input: 'Tell the agent to look a value up, or to ask for it, and never to guess one.',
}

export const hallucination: Detector = once((run: Run) =>
  oneForEachFault(doubtsIn(run)).map(
    ({ kind, features, description, quote, note, place, against, isUnseen }) => ({
      rule: kind,
      features,
      isOnlyHint: isUnseen,
      description,
      suggestion: SUGGESTIONS[kind],
      evidence: [...(against ? [quotingResult(against)] : []), quoting(place, quote, note)],
    }),
  ),
)

/**
 * Keeps one doubt per quote: the first that is a finding, or else the first.
 * Drops a doubt about a whole sentence if a value in it is already a finding.
 */
function oneForEachFault(doubts: PlacedDoubt[]): PlacedDoubt[] {
  const isFinding = ({ kind, features }: PlacedDoubt): boolean =>
    confidenceOf(kind, features) >= lineOf('hallucination')
  const byQuote = new Map<string, PlacedDoubt>()
  for (const doubt of doubts) {
    const earlier = byQuote.get(doubt.quote)
    if (!earlier || (isFinding(doubt) && !isFinding(earlier))) byQuote.set(doubt.quote, doubt)
  }
  const found = new Map<number, string[]>()
  for (const doubt of byQuote.values()) if (isFinding(doubt)) addTo(found, doubt.place.step, doubt.quote)
  const holdsAnother = ({ quote, place }: PlacedDoubt): boolean =>
    found
      .get(place.step)
      ?.slice(0, MAX_COMPARED)
      .some((other) => other !== quote && quote.includes(other)) ?? false
  return [...byQuote.values()].filter((doubt) => !(WHOLE_SENTENCE.has(doubt.kind) && holdsAnother(doubt)))
}
