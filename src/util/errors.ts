/**
 * - `config`: an option, flag or variable is wrong
 * - `input`: a file cannot be read, or is past a limit
 * - `missing`, `stale`: a snapshot cannot be replayed
 * - `provider`: the model's endpoint failed
 * - `unreadable-reply`: a judge or rewriter answered, but not with what was asked for
 * - `disk`: a file cannot be written
 */
export type ErrorCode =
  'config' | 'input' | 'missing' | 'stale' | 'provider' | 'unreadable-reply' | 'budget' | 'timeout' | 'disk'

/** The only error that tracegate throws on purpose. Its message names the cause and the fix. */
export class TracegateError extends Error {
  override readonly name = 'TracegateError'
  readonly code: ErrorCode

  constructor(code: ErrorCode, message: string) {
    super(message)
    this.code = code
  }

  /** Matches by name, since each entry point of the package has its own copy of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return isTracegateError(value)
  }
}

export function isTracegateError(error: unknown, code?: ErrorCode): error is TracegateError {
  const candidate = error as TracegateError | undefined
  return candidate?.name === 'TracegateError' && (!code || candidate.code === code)
}

export function messageOf(error: unknown): string {
  const message = (error as Error | undefined)?.message
  return typeof message === 'string' ? message : String(error)
}

export function systemCodeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code
}
