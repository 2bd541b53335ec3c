import { sharedMessages } from '../../gateway/compare/difference.ts'
import { EvalFailure } from '../../run/verdict.ts'
import { setField } from '../../util/thrown.ts'

const OWN_FOLDER = new URL('.', import.meta.url).href

/** Captures the user's call site. The returned function puts it in the stack of an error that is thrown later. */
export function callSite(callee: (...args: never[]) => unknown): <Thrown>(error: Thrown) => Thrown {
  const site: { stack?: string } = {}
  Error.captureStackTrace(site, callee)
  return (error) => {
    if (!(error instanceof Error)) return error
    const frames = (stack = ''): string[] =>
      stack.split('\n').filter((line) => /^\s+at /.test(line) && !line.includes(OWN_FOLDER))
    const isOurs = error instanceof EvalFailure || error.name === 'TracegateError'
    const stack = [
      // Vitest prints failures with identical stacks only once. Each keeps its own `message`, which JUnit uses.
      `${error.name}: ${sharedMessages.get(error) ?? error.message}`,
      ...(isOurs ? [] : frames(error.stack)),
      ...frames(site.stack),
    ]
    setField(error, 'stack', stack.join('\n'))
    return error
  }
}
