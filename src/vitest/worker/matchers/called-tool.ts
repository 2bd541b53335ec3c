import { distance } from 'fastest-levenshtein'
import { inject, type MatcherState } from 'vitest'
import { Redactor } from '../../../trace/redact.ts'
import type { ToolCall } from '../../../trace/view.ts'
import { TracegateError } from '../../../util/errors.ts'
import { asObject, canonicalJson, isObject, type Json, toJson } from '../../../util/json.ts'
import { oneLine, plural } from '../../../util/text.ts'
import {
  cannotCheck,
  checkToolName,
  listActions,
  listCalls,
  type MatcherResult,
  traceOf,
} from './received.ts'

export function toHaveCalledTool(
  this: MatcherState,
  received: unknown,
  name: string,
  input?: unknown,
): MatcherResult {
  const trace = traceOf('toHaveCalledTool', received)
  checkToolName('toHaveCalledTool', trace, name)
  checkInput('toHaveCalledTool', input)
  const matches = trace.toolCalls.filter((call) => call.name === name && hasInput(this, call, input))
  const message = (): string => {
    const call = `call to ${name}${input === undefined ? '' : ` with ${oneLine(this.utils.stringify(input, 10, { min: true }), 200)}`}`
    return matches.length
      ? `Expected no ${call}, found ${matches.length}\n\n${listCalls(matches)}`
      : `Expected a ${call}, found none\n\n${listActions(trace)}`
  }
  return {
    pass: matches.length > 0,
    message,
    call: () => matches[0] ?? nearest(trace.toolCalls, name, input),
  }
}

/** The call to this tool whose input is closest to the expected one. */
function nearest(calls: ToolCall[], name: string, input: unknown): ToolCall | undefined {
  const wanted = toJson(input)
  // Fields that the assertion does not name make no difference.
  const textOfPart = (given: Json): string =>
    canonicalJson(isObject(wanted) ? Object.keys(wanted).map((key) => asObject(given)[key]) : given).slice(
      0,
      1000,
    )
  return calls
    .filter((call) => call.name === name)
    .map((call) => ({ call, unlikeness: distance(textOfPart(call.input), textOfPart(wanted)) }))
    .sort((a, b) => a.unlikeness - b.unlikeness)[0]?.call
}

export function toHaveCalledToolTimes(received: unknown, name: string, times: number): MatcherResult {
  const trace = traceOf('toHaveCalledToolTimes', received)
  checkToolName('toHaveCalledToolTimes', trace, name)
  if (!Number.isInteger(times) || times < 0)
    throw new TracegateError(
      'config',
      'toHaveCalledToolTimes takes the name of a tool, and a whole number from 0 up.',
    )
  const count = trace.toolCalls.filter((call) => call.name === name).length
  const pass = count === times
  return {
    pass,
    message: () =>
      `Expected ${pass ? 'other than ' : ''}${plural(times, 'call')} to ${name}, found ${count}\n\n${listActions(trace)}`,
  }
}

/** Whether the call has at least this input. */
export function hasInput(state: MatcherState, call: ToolCall, input: unknown): boolean {
  const testers = [...state.customTesters, state.utils.iterableEquality, state.utils.subsetEquality]
  return input === undefined || state.equals(call.input, input, testers)
}

export function checkInput(matcher: string, input: unknown): void {
  if (input === undefined) return
  const text = JSON.stringify(toJson(input))
  if (new Redactor(inject('tracegate')?.redact).listedOnly.text(text) !== text)
    throw cannotCheck(matcher, 'its input contains text that "redact" hides in the trace')
}
