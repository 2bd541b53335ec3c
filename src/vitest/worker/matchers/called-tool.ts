import { inject, type MatcherState } from 'vitest'
import { Redactor } from '../../../trace/redact.ts'
import type { ToolCall } from '../../../trace/view.ts'
import { TracegateError } from '../../../util/errors.ts'
import { toJson } from '../../../util/json.ts'
import { oneLine, plural } from '../../../util/text.ts'
import { cannotCheck, checkToolName, listCalls, type MatcherResult, traceOf } from './received.ts'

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
      : `Expected a ${call}, found none\n\n${listCalls(trace.toolCalls)}`
  }
  return { pass: matches.length > 0, message }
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
      `Expected ${pass ? 'other than ' : ''}${plural(times, 'call')} to ${name}, found ${count}\n\n${listCalls(trace.toolCalls)}`,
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
  if (new Redactor(inject('tracegate')?.redact).text(text) !== text)
    throw cannotCheck(matcher, 'its input holds text that "redact" hides in the trace')
}
