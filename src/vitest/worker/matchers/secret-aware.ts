import { AsyncLocalStorage } from 'node:async_hooks'
import { chai } from 'vitest'
import type { HiddenRun } from '../../../run/environment.ts'
import { mapStrings, textOf, toJson } from '../../../util/json.ts'

// A trace has placeholders where `redact` matched, so `not.toContain(secret)` could never fail on it. These
// assertions therefore compare what the placeholders stand for. Their failures are redacted like any other.
const METHODS =
  `toBe toEqual toStrictEqual toContain toContainEqual toMatch toMatchObject toHaveProperty toBeOneOf
  toSatisfy equal eql match string`.split(/\s+/)
const LOWER_CASE = /\[redacted(?::\d+)?\]/g
const CHAINABLE = ['include', 'includes', 'contain', 'contains']

type Method = (this: Chai.Assertion, ...args: unknown[]) => unknown

const runsOfTest = new AsyncLocalStorage<HiddenRun[]>()
const INSTALLED = Symbol.for('tracegate.secretAware')

export const withOwnRuns = <T>(test: () => T): T => runsOfTest.run([], test)

/** Makes the current test's assertions compare the real values behind this run's placeholders. */
export function seeThrough(run: HiddenRun): void {
  runsOfTest.getStore()?.push(run)
  if (Reflect.get(chai.Assertion, INSTALLED) === runsOfTest) return
  Reflect.set(chai.Assertion, INSTALLED, runsOfTest)
  for (const name of METHODS) chai.Assertion.overwriteMethod(name, seeing as never)
  for (const name of CHAINABLE)
    chai.Assertion.overwriteChainableMethod(name, seeing as never, ((chain: Method) => chain) as never)
}

function seeing(original: Method): Method {
  return function (...args) {
    const subject = chai.util.flag(this, 'object')
    const redactor = runOf(subject)?.redactor
    // An assertion that mentions a placeholder is compared with the redacted text.
    if (
      !redactor ||
      /REDACTED/i.test(`${textOf(toJson(args))} ${args.filter((arg) => typeof arg === 'function')}`)
    )
      return original.apply(this, args)
    const reveal = (text: string): string => redactor.placeholders.reveal(text)
    const inAnyCase = (text: string): string =>
      reveal(text).replace(LOWER_CASE, (found) => reveal(found.toUpperCase()).toLowerCase())
    chai.util.flag(this, 'object', mapStrings(subject, inAnyCase))
    return original.apply(this, args)
  }
}

/** The run whose placeholders a value holds, if any. */
function runOf(subject: unknown): HiddenRun | undefined {
  const runs = runsOfTest.getStore() ?? []
  const isData = typeof subject === 'string' || [Object, Array].includes(Object(subject).constructor)
  const text = runs.length && isData ? textOf(toJson(subject)) : ''
  // A test of a trace's events is about what the snapshot holds.
  if (!/\[redacted/i.test(text) || text.includes('"trace.start"')) return undefined
  const written = typeof subject === 'string' ? JSON.stringify(subject).slice(1, -1) : text
  return runs.findLast(({ stored }) => stored.includes(written)) ?? runs.at(-1)
}
