import { TracegateError } from '../../../util/errors.ts'
import { checkToolName, listActions, type MatcherResult, traceOf } from './received.ts'

export function toCallToolsInOrder(received: unknown, names: readonly string[]): MatcherResult {
  const trace = traceOf('toCallToolsInOrder', received)
  if (!Array.isArray(names) || !names.length) {
    throw new TracegateError('config', 'toCallToolsInOrder takes an array of one or more tool names.')
  }
  for (const name of names) checkToolName('toCallToolsInOrder', trace, name)
  const found = trace.toolCalls.reduce((count, { name }) => count + Number(name === names[count]), 0)
  const pass = found === names.length
  const order = `the order ${names.join(', ')}`
  const gap = `found no ${names[found]}${found ? ` after ${names[found - 1]}` : ''}`
  return {
    pass,
    message: () =>
      `${pass ? `Expected no calls in ${order}, found them` : `Expected calls in ${order}, ${gap}`}\n\n${listActions(trace)}`,
  }
}
