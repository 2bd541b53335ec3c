import { AsyncLocalStorage } from 'node:async_hooks'
import { chai } from 'vitest'
import type { HiddenRun } from '../../../run/environment.ts'
import { hasPlaceholder, withoutNumbering } from '../../../trace/placeholders.ts'
import { mapStrings, textOf, toJson } from '../../../util/json.ts'

// A trace has placeholders where `redact` matched, so `not.toContain(secret)` could never fail on it. These
// assertions therefore compare what the placeholders stand for. Their failures are redacted like any other.
const METHODS =
  `toBe toEqual toStrictEqual toContain toContainEqual toMatch toMatchObject toHaveProperty toBeOneOf
  toSatisfy equal eql match string`.split(/\s+/)
const CHAINABLE = ['include', 'includes', 'contain', 'contains']

type Method = (this: Chai.Assertion, ...args: unknown[]) => unknown

const runsOfTest = new AsyncLocalStorage<HiddenRun[]>()
const INSTALLED = Symbol.for('tracegate.secretAware')

export const withOwnRuns = <T>(test: () => T): T => runsOfTest.run([], test)

/** Has the current test's assertions see through the placeholders of this run. */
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
    // An assertion that names a placeholder means it.
    if (
      !redactor ||
      /REDACTED/.test(`${textOf(toJson(args))} ${args.filter((arg) => typeof arg === 'function')}`)
    )
      return original.apply(this, args)
    let revealed = mapStrings(subject, (text) => redactor.placeholders.reveal(text))
    let wanted = args
    // A replay may not know a secret. If it was not the wanted one, the recorded failure stands.
    if (typeof revealed === 'string' && hasPlaceholder(revealed) && !chai.util.flag(this, 'negate')) {
      const hidden = (text: string): string => withoutNumbering(redactor.text(text))
      if (typeof args[0] === 'string')
        [revealed, wanted] = [hidden(revealed), [hidden(args[0]), ...args.slice(1)]]
    }
    chai.util.flag(this, 'object', revealed)
    return original.apply(this, wanted)
  }
}

/** The run whose placeholders a value holds, if any. */
function runOf(subject: unknown): HiddenRun | undefined {
  const runs = runsOfTest.getStore() ?? []
  const isData = typeof subject === 'string' || [Object, Array].includes(Object(subject).constructor)
  const text = runs.length && isData ? textOf(toJson(subject)) : ''
  // A test of a trace's events is about what the snapshot holds.
  if (!hasPlaceholder(text) || text.includes('"trace.start"')) return undefined
  const written = typeof subject === 'string' ? JSON.stringify(subject).slice(1, -1) : text
  return runs.findLast(({ stored }) => stored.includes(written)) ?? runs.at(-1)
}
