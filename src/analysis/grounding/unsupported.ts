import type { Place, Run, ToolCall } from '../../trace/view.ts'
import { effectOf, inputText, leavesOf, succeeded } from '../reading/calls.ts'
import { withoutEscapes } from '../reading/words.ts'
import { Context } from './context.ts'
import { dateInAction } from './dates.ts'
import { FigureChecker } from './figures.ts'
import { codesInReply, identifiersInCall, identifiersInReply } from './identifiers.ts'
import { locationsIn, locationsInCall, locationsInReply } from './locations.ts'
import { type Unsupported, withoutCode } from './mention.ts'

const PARTIAL_CONTEXT_CONFIDENCE = 0.3

export interface Invention extends Unsupported {
  place: Place
  /** Undefined when it is in a reply. */
  call?: ToolCall
}

/** What a run's replies and calls hold that nothing before them supports, each at its first use. */
export function inventionsIn(run: Run): Invention[] {
  const context = new Context(run)
  const figures = new FigureChecker(context)
  const inventions = new Map<string, Invention>()
  const report = (found: Unsupported[], place: Place, call?: ToolCall): void => {
    for (const { quote, kind, confidence: own } of found) {
      const confidence = context.isPartial ? Math.min(own, PARTIAL_CONTEXT_CONFIDENCE) : own
      if (confidence > (inventions.get(quote)?.confidence ?? 0) + 0.2)
        inventions.set(quote, { quote, kind, confidence, place, call })
    }
  }
  const checkReply = (reply: string, place: Place): void => {
    const text = withoutCode(withoutEscapes(reply))
    const { locations, rest } = locationsIn(text)
    report([...locationsInReply(text, locations, context), ...codesInReply(rest, context)], place)
    if (!/\d/.test(rest)) return
    const identifiers = identifiersInReply(rest, context)
    const isNew = ({ quote }: Unsupported): boolean =>
      !identifiers.some((other) => other.quote.includes(quote))
    report([...identifiers, ...figures.unsupportedIn(rest).filter(isNew)], place)
  }
  const learnFrom = (call: ToolCall): void => {
    context.learn(call.outputText)
    context.hasResults ||= call.output !== undefined
    if (succeeded(call)) context.facts.add(inputText(call))
    // The provider shows its model more of a search than it shows the client.
    context.isPartial ||= Boolean(call.server)
  }

  for (const step of run.steps) {
    for (const { text } of step.userMessages) {
      context.learn(text)
      context.requests.add(text)
    }
    for (const call of step.toolCalls) if (call.server) learnFrom(call)
    if (step.text) checkReply(step.text, step)
    const calls = step.toolCalls.filter((call) => !call.server)
    // Without the task, nearly every first input would look invented.
    if (run.prompt || run.input)
      for (const call of calls) report(unsupportedInput(call, context, figures), call, call)
    calls.forEach(learnFrom)
  }
  return [...inventions.values()]
}

function unsupportedInput(call: ToolCall, context: Context, figures: FigureChecker): Unsupported[] {
  return leavesOf(call.input).flatMap((leaf) => {
    const value = String(leaf.value)
    if (!/[\d@/]/.test(value)) return []
    const { locations, rest } = locationsIn(value)
    return [
      ...locationsInCall(call, value, locations, context),
      ...identifiersInCall(call, leaf, rest, context),
      // A search may try any date or price. An action may not.
      ...(effectOf(call) === 'write'
        ? [...dateInAction(value, context), ...figures.unsupportedAmount(leaf)]
        : []),
    ]
  })
}
