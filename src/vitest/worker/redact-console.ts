import { format } from 'node:util'
import { currentHandler } from '../../gateway/transports/handler.ts'
import { workerRedactor } from './redact-errors.ts'

const METHODS = ['log', 'info', 'debug', 'warn', 'error'] as const
const WRAPPED = Symbol.for('tracegate.console')

/** Hides secrets in what an eval file logs. SDKs log whole requests, and reporters copy logs into their files. */
export function redactConsole(): void {
  if (Reflect.has(console, WRAPPED)) return
  Reflect.set(console, WRAPPED, true)
  for (const method of METHODS) {
    console[method] = new Proxy(console[method], {
      apply(print, self, args) {
        // An SDK would print the refusal of a stale request, and all of that request, ahead of the diff.
        if (currentHandler()?.isStale?.()) return
        const text = format(...args)
        const hidden = workerRedactor().text(text)
        return Reflect.apply(print, self, hidden === text ? args : ['%s', hidden])
      },
    })
  }
}
