import type { ToolOutcome } from '../gateway/tool-gate.ts'
import type { ToolCall } from '../trace/view.ts'
import { TracegateError } from '../util/errors.ts'
import { checkOptions, didYouMean, is, type Rule } from '../util/options.ts'

/** Makes a tool fail on purpose, to test whether the agent recovers. */
export interface Fault {
  tool: string
  /** Defaults to `error`. A `timeout` is reported at once, without the wait. */
  type?: 'error' | 'timeout' | 'empty'
  /** Which calls of the tool, counted from 1. Defaults to the first. */
  call?: number | readonly number[] | 'every'
  /** The text of an `error`. */
  message?: string
}

const FAULT_RULES: Record<keyof Fault, Rule> = {
  tool: is.text,
  type: is.oneOf('error', 'timeout', 'empty'),
  call: is.either(is.count, is.listOf(is.count), is.oneOf('every')),
  message: is.text,
}

export function checkFaults(where: string, faults: readonly Fault[], toolNames: string[] | undefined): void {
  for (const fault of faults) {
    checkOptions(`A fault of ${where}`, fault, FAULT_RULES, ['tool'])
    if (toolNames && !toolNames.includes(fault.tool)) {
      throw new TracegateError(
        'config',
        `${where} has a fault for "${fault.tool}", which is not one of its tools. ${didYouMean(fault.tool, toolNames)}`,
      )
    }
  }
}

/** Returns a function to call once for each tool call, in order. It gives the outcome to force, if any. */
export function faultInjector(faults: readonly Fault[] = []): (tool: string) => ToolOutcome | undefined {
  const counts = new Map<string, number>()
  return (name) => {
    const count = (counts.get(name) ?? 0) + 1
    counts.set(name, count)
    const fault = faults.find(
      ({ tool, call = 1 }) => tool === name && (call === 'every' || [call].flat().includes(count)),
    )
    if (!fault) return undefined
    if (fault.type === 'empty') return { output: null }
    if (fault.type === 'timeout')
      return { output: `Error: ${name} timed out.`, isError: true, failure: 'timeout' }
    const output = `Error: ${fault.message ?? `${name} failed. The service is temporarily unavailable.`}`
    return { output, isError: true, failure: 'threw', reason: fault.message }
  }
}

/** A message for each fault that was never triggered, and so tested nothing. */
export function untriedFaults(faults: readonly Fault[] = [], calls: ToolCall[]): string[] {
  return faults.flatMap(({ tool, call = 1 }) => {
    const made = calls.filter(({ name }) => name === tool)
    const isHit = (own: ToolCall | undefined): boolean =>
      own?.output !== undefined && own.failure !== 'refused' && own.failure !== 'invalid_input'
    const missed =
      call === 'every' ? (made.some(isHit) ? [] : [1]) : [call].flat().filter((n) => !isHit(made[n - 1]))
    return missed.length
      ? `The fault on call ${missed.join(' and ')} of ${tool} was not tried: that call never ran`
      : []
  })
}
