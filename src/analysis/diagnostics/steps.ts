import type { Step } from '../../trace/view.ts'
import { oneLine } from '../../util/text.ts'
import type { DiagnosticCheck } from './check.ts'

export const slowStep: DiagnosticCheck = {
  defaultLimit: 5000,
  isOfRun: true,
  remedy: 'Give a slow tool a cache or a timeout. If the model is slow, shorten its input or its thinking.',
  obstacle: ({ steps }) => (steps.some(isTimed) ? undefined : 'the trace has no timings'),
  *measure({ steps }, limit) {
    for (const { step, ms: modelMs = 0, toolCalls } of steps) {
      // A step's calls run concurrently, so only the slowest adds to the step's time.
      const [slowest] = toolCalls.filter(({ ms }) => ms).sort((a, b) => (b.ms ?? 0) - (a.ms ?? 0))
      const total = modelMs + (slowest?.ms ?? 0)
      if (total <= limit) continue
      const shares = [
        slowest && `${seconds(slowest.ms ?? 0)} in ${oneLine(slowest.name, 80)}`,
        modelMs && `${seconds(modelMs)} in the model`,
      ]
      yield {
        description: `Step ${step} took ${seconds(total)}: ${shares.filter(Boolean).join(', ')}.`,
        step,
      }
    }
  },
}

export const tooManySteps: DiagnosticCheck = {
  defaultLimit: 8,
  remedy: 'Tell the agent to plan first and to make independent calls together, or split the task.',
  measure: ({ steps }, limit) =>
    steps.length > limit
      ? [{ description: `${subjectOf(steps)} took ${steps.length} steps; the limit is ${limit}.` }]
      : [],
}

const subjectOf = ([first]: Step[]): string =>
  first?.aside ? `A conversation of "${first.agent}"` : 'The run'
const isTimed = ({ ms, toolCalls }: Step): boolean =>
  ms !== undefined || toolCalls.some((call) => call.ms !== undefined)
const seconds = (ms: number): string => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`)
