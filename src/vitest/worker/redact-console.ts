import { format } from 'node:util'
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
        const text = format(...args)
        const hidden = workerRedactor().text(text)
        return Reflect.apply(print, self, hidden === text ? args : ['%s', hidden])
      },
    })
  }
}
