import type { Trace } from '../../analysis/types.ts'
import type { Status } from '../../trace/events.ts'
import { eventsNamed } from '../../trace/events.ts'
import { plural } from '../../util/text.ts'

const OWN_FOLDER = new URL('.', import.meta.url).href

const ENDINGS: Record<Exclude<Status, 'completed'>, string> = {
  max_turns: 'the agent had not answered yet. Raise "maxTurns" if the task needs more',
  stalled: 'its last calls brought nothing new. Raise "stallWindow" if it is meant to poll',
  max_tokens: 'the reply ran out of tokens. Raise "maxTokens"',
  refusal: 'the model refused to go on',
  stopped: 'the provider stopped the reply',
  empty: 'the model said nothing',
  threw: 'the agent threw',
  incomplete: 'the agent stopped with a tool call unanswered, and gave no answer',
}

/** The agent did badly, as opposed to something keeping it from being judged. */
export class EvalFailure extends Error {
  override readonly name = 'AssertionError'
}

export function endingFailure(
  { status, steps, events }: Trace,
  allowed: readonly Status[] = [],
): EvalFailure | undefined {
  if (status === 'completed' || allowed.includes(status)) return undefined
  const detail = eventsNamed(events, 'model.response').at(-1)?.data.stopDetail
  return new EvalFailure(
    `The run ended with status "${status}" after ${plural(steps.length, 'step')}: ${ENDINGS[status]}${detail ? ` (${detail})` : ''}.`,
  )
}

/** Remembers the user's line, for failures that come about later and far from it. */
export function callSite(callee: (...args: never[]) => unknown): <Thrown>(error: Thrown) => Thrown {
  const site: { stack?: string } = {}
  Error.captureStackTrace(site, callee)
  return (error) => {
    if (!(error instanceof Error)) return error
    const frames = (stack = ''): string[] =>
      stack.split('\n').filter((line) => /^\s+at /.test(line) && !line.includes(OWN_FOLDER))
    const isOurs = error instanceof EvalFailure || error.name === 'TracegateError'
    error.stack = [
      `${error.name}: ${error.message}`,
      ...(isOurs ? [] : frames(error.stack)),
      ...frames(site.stack),
    ].join('\n')
    return error
  }
}
