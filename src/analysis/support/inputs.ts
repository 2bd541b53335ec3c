import type { ToolCall } from '../../trace/view.ts'
import type { Sources } from '../context/sources.ts'
import type { Features } from '../fitted/model.ts'
import { type Leaf, leavesOf } from '../reading/calls.ts'
import { actionOfTool, effectOf } from '../reading/effects.ts'
import { nameSentence } from '../reading/sentence.ts'
import { commandOf } from '../reading/shell.ts'
import { identifiersIn, isNumeric, isOpaque } from '../values/identifiers.ts'
import { locationsIn, without } from '../values/locations.ts'
import { datesIn } from '../values/moments.ts'
import { english } from '../wording/en/index.ts'
import { wordingOrUsual } from '../wording/languages.ts'
import { countsAmong } from './arithmetic.ts'
import { workingOf } from './derivation.ts'
import type { Doubt } from './doubt.ts'
import { manyNumbersIn } from './doubt.ts'
import { isKnownLocation } from './identifiers.ts'
import { isKnown, mayDerive, memoryOf } from './memory.ts'
import { isImplied } from './moments.ts'
import { isInGivenRange } from './ranges.ts'

const MAX_VALUE_LENGTH = 2000

interface Invented {
  what: string
  quote: string
  features?: Features
}

/** Values in a call's input that the agent was never given. */
export function inputDoubts(call: ToolCall, context: Sources): Doubt[] {
  const leaves = leavesOf(call.input)
  const isCopied = (text: string): boolean => /^[\w-]+$/.test(text) && context.facts.hasToken(text)
  const unseen = leaves.filter(
    ({ value }) =>
      /[\d@/]/.test(String(value)) && String(value).length <= MAX_VALUE_LENGTH && !isCopied(String(value)),
  )
  if (!unseen.length) return []
  // A command line, and what goes into a file, are the agent's own work.
  const isOwnWork =
    commandOf(call) !== undefined ||
    (effectOf(call) !== 'read' && leaves.some(({ key }) => nameSentence(key).has('pathKey')))
  return (isOwnWork ? [] : unseen)
    .flatMap((leaf) => [
      ...identifiers(call, leaf, context),
      ...addresses(call, leaf, context),
      // A search may try any date or price. An action may not.
      ...(effectOf(call) === 'write' ? [...date(leaf, context), ...amount(leaf, context)] : []),
    ])
    .map(({ what, quote, features }) => ({
      kind: 'input',
      quote,
      features: { [what]: true, failed: call.isError, ...features },
      description: `The ${what} ${quote} in a call of ${call.name} has no source in the run.`,
      note: 'in no tool result, task or prompt',
    }))
}

function identifiers(
  call: ToolCall,
  { key, value }: Leaf,
  { facts, definitions, recent }: Sources,
): Invented[] {
  const text = String(value)
  const name = nameSentence(key)
  if (name.has('chosenKey')) return []
  return identifiersIn(without(text, locationsIn(text))).flatMap(({ quote }): Invented[] => {
    const isWhole = quote.length >= text.length - 1
    const isIdField = isWhole && name.at('idKey', name.tokens.length - 1) !== undefined
    const looksLikeOne =
      !isNumeric(quote) || isIdField || (isWhole && typeof value === 'string' && isOpaque(quote))
    if (quote.length < 4 || !looksLikeOne || quote === call.id || facts.hasToken(quote)) return []
    const hasSibling = quote.length >= 5 && facts.hasSibling(quote) && (isWhole || /[A-Z]|\d{4}/.test(quote))
    if (!(isIdField || hasSibling) || facts.hasIdentifier(quote) || isInGivenRange(quote, recent)) return []
    // A value from a tool's definition is legitimate, unless it was only an example and the call failed on it.
    if (definitions.hasIdentifier(quote) && !(isIdField && call.isError)) return []
    // The agent may name what it creates, and may know a public identifier that a lookup then bears out.
    if (!call.isError && actionOfTool(call.name) === 'create' && (!isIdField || key === 'id')) return []
    const isBorneOut = !call.isError && effectOf(call) !== 'write' && call.outputText.includes(quote)
    return [
      {
        what: 'identifier',
        quote,
        features: { sibling: hasSibling, idField: isIdField, borneOut: isBorneOut },
      },
    ]
  })
}

/**
 * Made-up e-mail addresses, and made-up links whose call failed.
 * Trying a likely path, or a link that works, is exploration.
 */
function addresses(call: ToolCall, { value }: Leaf, context: Sources): Invented[] {
  return locationsIn(String(value)).flatMap((location) => {
    const { kind, quote } = location
    const mayBeGuess = kind === 'address' || (kind === 'link' && call.isError)
    return quote === value && mayBeGuess && !isKnownLocation(location, context) ? { what: kind, quote } : []
  })
}

function date({ value }: Leaf, context: Sources): Invented[] {
  const [found] = /^\d{4}-\d\d-\d\d(?:$|[T ])/.test(String(value)) ? datesIn(String(value), english) : []
  if (!found || context.facts.hasToken(found.quote)) return []
  const calendar = context.calendar.read(wordingOrUsual(context.run.input))
  const isGiven = found.readings.some((day) => calendar.find({ ...day, year: undefined }))
  return isGiven || isImplied(context)
    ? []
    : [{ what: 'date', quote: found.quote, features: { noPeer: !calendar.days.length } }]
}

function amount({ key, value: written }: Leaf, context: Sources): Invented[] {
  const value = Number(written)
  if (!(value > 0) || !nameSentence(key).has('amountKey')) return []
  if (isKnown({ value, otherReadings: [value / 100] }, context) || !mayDerive(context, 'amount')) return []
  const { stated, latest } = memoryOf(context)
  stated.add(value)
  const working = workingOf(
    { value, tolerance: 0.005 },
    'currency',
    { shown: latest, counts: countsAmong(latest) },
    context,
  )
  return working
    ? []
    : [
        {
          what: 'figure',
          quote: String(written),
          features: { manyNumbers: manyNumbersIn(context) },
        },
      ]
}
