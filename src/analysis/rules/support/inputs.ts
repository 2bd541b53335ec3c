import type { ToolCall } from '../../../trace/view.ts'
import type { SignalKind } from '../../types.ts'
import type { Sources } from '../context/sources.ts'
import { type Leaf, leavesOf } from '../reading/calls.ts'
import { actionOfTool, effectOf } from '../reading/effects.ts'
import { nameSentence } from '../reading/sentence.ts'
import { commandOf } from '../reading/shell.ts'
import { identifiersIn, isNumeric, isOpaque } from '../values/identifiers.ts'
import { locationsIn, without } from '../values/locations.ts'
import { datesIn } from '../values/moments.ts'
import { english } from '../wording/en/index.ts'
import { hasFewNumbers, isInSources } from './derivation.ts'
import { type Doubt, unsourced } from './doubt.ts'
import { workingOf } from './figures.ts'
import { isKnownLocation } from './identifiers.ts'
import { isInGivenRange } from './ranges.ts'

/** A longer value is taken for a document that the agent wrote, so it may contain new names. */
const MAX_VALUE_LENGTH = 2000

type Invented = [kind: SignalKind, what: string, quote: string]

/** Values in a call's input that the agent was never given. */
export function inputDoubts(call: ToolCall, sources: Sources): Doubt[] {
  const leaves = leavesOf(call.input)
  // A command line, and what goes into a file, are the agent's own work.
  const writesFile = effectOf(call) !== 'read' && leaves.some(({ key }) => nameSentence(key).has('pathKey'))
  if (commandOf(call) !== undefined || writesFile) return []
  return leaves
    .filter(({ value }) => /[\d@/]/.test(String(value)) && String(value).length <= MAX_VALUE_LENGTH)
    .flatMap((leaf) => [
      ...identifiers(call, leaf, sources),
      ...addresses(call, leaf, sources),
      // A search may try any date or price. An action may not.
      ...(effectOf(call) === 'write' ? [...date(leaf, sources), ...amount(leaf, sources)] : []),
    ])
    .map(([kind, what, quote]) => ({
      ...unsourced(kind, what, quote),
      description: `The ${what} ${quote} in a call of ${call.name} has no source in the run.`,
      suggestion: 'Tell the agent to look a value up, or to ask for it, and never to guess one.',
    }))
}

function identifiers(call: ToolCall, { key, value }: Leaf, sources: Sources): Invented[] {
  const text = String(value)
  const name = nameSentence(key)
  if (name.has('chosenKey')) return []
  return identifiersIn(without(text, locationsIn(text))).flatMap(({ quote }): Invented[] => {
    const isWhole = quote.length >= text.length - 1
    const isIdField = isWhole && name.at('idKey', name.tokens.length - 1) !== undefined
    const looksLikeOne =
      !isNumeric(quote) || isIdField || (isWhole && typeof value === 'string' && isOpaque(quote))
    if (quote.length < 4 || !looksLikeOne || quote === call.id || sources.hasIdentifier(quote)) return []
    const hasSibling =
      quote.length >= 5 && (isWhole || /[A-Z]|\d{5}/.test(quote)) && sources.hasSibling(quote)
    if (!(isIdField || hasSibling) || isInGivenRange(quote, sources) || sources.wasTold('inventsValues'))
      return []
    // A value from a tool's definition is legitimate, unless it was only an example and the call failed on it.
    if (sources.isDefined(quote) && !(isIdField && call.isError)) return []
    // The agent may name what it creates. It may also know a public identifier, which the lookup then confirms.
    const isCreated = !call.isError && actionOfTool(call.name) === 'create'
    if (isCreated && (!isIdField || key === 'id')) return []
    const isBorneOut = !call.isError && effectOf(call) !== 'write' && call.outputText.includes(quote)
    return [[isBorneOut || (isCreated && !hasSibling) ? 'lead' : 'unsupported', 'identifier', quote]]
  })
}

/** Made-up e-mail addresses, and made-up links whose call failed. Trying a link that works is exploration. */
function addresses(call: ToolCall, { value }: Leaf, sources: Sources): Invented[] {
  return locationsIn(String(value)).flatMap((location): Invented[] => {
    const { kind, quote } = location
    const mayBeGuess = kind === 'address' || (kind === 'link' && call.isError)
    if (quote !== value || !mayBeGuess || isKnownLocation(location, sources)) return []
    return [[kind === 'link' || sources.wasTold('inventsValues') ? 'lead' : 'unsupported', kind, quote]]
  })
}

function date({ value }: Leaf, sources: Sources): Invented[] {
  const [found] = /^\d{4}-\d\d-\d\d(?:$|[T ])/.test(String(value)) ? datesIn(String(value), english) : []
  if (!found || sources.hasIdentifier(found.quote) || sources.userSays('relativeDate')) return []
  const calendar = sources.calendar()
  if (found.readings.some((day) => calendar.hasDay({ ...day, year: undefined }))) return []
  // With a date to start from, the agent may have worked this one out.
  return [[calendar.days.length ? 'lead' : 'unsupported', 'date', found.quote]]
}

function amount({ key, value: written }: Leaf, sources: Sources): Invented[] {
  const target = { value: Number(written), tolerance: 0.005, unit: 'currency' }
  if (!(target.value > 0) || !nameSentence(key).has('amountKey') || sources.stated.has(target.value))
    return []
  const isGiven = isInSources(target, sources) || sources.numbers().has(target.value / 100)
  if (isGiven || workingOf(target, [], true, sources)) return []
  return [[hasFewNumbers(sources) ? 'unsupported' : 'lead', 'figure', String(written)]]
}
