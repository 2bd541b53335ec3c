import type { Trace } from '../../../analysis/types.ts'
import { analyzed, checkIsRun } from '../../../run/standalone.ts'
import type { ToolCall } from '../../../trace/view.ts'
import { TracegateError } from '../../../util/errors.ts'
import { textOf } from '../../../util/json.ts'
import { didYouMean } from '../../../util/options.ts'
import { oneLine } from '../../../util/text.ts'

const MAX_CALLS_SHOWN = 20

export interface MatcherResult {
  pass: boolean
  message: () => string
  /** The call to highlight for a failure. */
  call?: () => ToolCall | undefined
}

// Throw when a check cannot run. If it returned a failed match, `.not` would turn that into a pass.

export function traceOf(matcher: string, received: unknown): Trace {
  checkIsRun(matcher, received)
  const gap = received.unread?.find(({ of }) => of === 'part')
  if (gap) throw cannotCheck(matcher, `part of the log could not be read: ${gap.what}`)
  if (!received.steps.length) throw cannotCheck(matcher, 'the trace is empty')
  return 'analysis' in received ? (received as Trace) : analyzed(received)
}

export function cannotCheck(matcher: string, reason: string): TracegateError {
  return new TracegateError('config', `${matcher} cannot be checked: ${reason.replace(/(?<![.\]])$/, '.')}`)
}

export function checkName(matcher: string, kind: string, name: unknown, valid: readonly string[]): void {
  if (valid.includes(name as string)) return
  throw new TracegateError(
    'config',
    `${matcher}: there is no ${kind} "${name}". ${didYouMean(String(name), valid)}`.trim(),
  )
}

export function checkToolName(matcher: string, { tools }: Trace, name: unknown): void {
  if (typeof name !== 'string') throw new TracegateError('config', `${matcher} takes the name of a tool.`)
  if (tools)
    checkName(
      matcher,
      'tool',
      name,
      tools.map((tool) => tool.name),
    )
}

/** What the agent did: its calls, and then what it said. */
export function listActions({ toolCalls, output, steps }: Trace): string {
  const said = output ? `\n  step ${steps.length}  said "${oneLine(output, 300)}"` : ''
  return listCalls(toolCalls) + said
}

export function listCalls(calls: ToolCall[]): string {
  if (!calls.length) return '  (no tool was called)'
  const lines = calls.slice(0, MAX_CALLS_SHOWN).map(({ step, name, input, output, outputText }) => {
    const result = output === undefined ? '' : ` -> ${oneLine(outputText, 60) || '(nothing)'}`
    return `  step ${step}  ${oneLine(name, 60)}(${oneLine(textOf(input), 120)})${result}`
  })
  const more = calls.length - lines.length
  return [...lines, ...(more ? [`  and ${more} more`] : [])].join('\n')
}
