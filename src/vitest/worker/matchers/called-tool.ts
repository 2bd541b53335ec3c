import { inject, type MatcherState } from 'vitest'
import { Redactor } from '../../../trace/redact.ts'
import { toJson } from '../../../util/json.ts'
import { oneLine } from '../../../util/text.ts'
import { cannotCheck, checkToolName, listCalls, type MatcherResult, traceOf } from './received.ts'

export function toHaveCalledTool(
  this: MatcherState,
  received: unknown,
  name: string,
  input?: unknown,
): MatcherResult {
  const trace = traceOf('toHaveCalledTool', received)
  checkToolName('toHaveCalledTool', trace, name)
  if (input !== undefined && holdsSecret(input))
    throw cannotCheck('toHaveCalledTool', 'its input holds text that "redact" hides in the trace')
  const testers = [...this.customTesters, this.utils.iterableEquality, this.utils.subsetEquality]
  const matches = trace.toolCalls.filter(
    (call) => call.name === name && (input === undefined || this.equals(call.input, input, testers)),
  )
  const message = (): string => {
    const call = `call to ${name}${input === undefined ? '' : ` with ${oneLine(this.utils.stringify(input, 10, { min: true }), 200)}`}`
    return matches.length
      ? `Expected no ${call}, found ${matches.length}\n\n${listCalls(matches)}`
      : `Expected a ${call}, found none\n\n${listCalls(trace.toolCalls)}`
  }
  return { pass: matches.length > 0, message }
}

function holdsSecret(input: unknown): boolean {
  const text = JSON.stringify(toJson(input))
  return new Redactor(inject('tracegate')?.redact).text(text) !== text
}
