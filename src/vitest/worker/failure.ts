import { sharedMessages } from '../../gateway/difference.ts'
import { EvalFailure } from '../../run/verdict.ts'

const OWN_FOLDER = new URL('.', import.meta.url).href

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
      // Vitest prints once the failures that have one stack. Each keeps its own message, as for JUnit.
      `${error.name}: ${sharedMessages.get(error) ?? error.message}`,
      ...(isOurs ? [] : frames(error.stack)),
      ...frames(site.stack),
    ].join('\n')
    return error
  }
}
