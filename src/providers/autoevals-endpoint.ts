import { type Env, PLACEHOLDER_KEY } from './env.ts'
import { DEFAULT_BASE_URL } from './openai/request.ts'

/** autoevals reads these globals just before and just after it builds a client. No other code reads the first. */
const BEFORE = '__client'
const AFTER = '__inherited_braintrust_wrap_openai'

/**
 * Makes autoevals call OpenAI by default, and not Braintrust's proxy. OPENAI_BASE_URL is set only while autoevals
 * builds its client, because Azure's client throws if that variable is set. Passing the URL as an argument would
 * override the user's `.partial`, and would not reach a wrapped scorer.
 */
export function defaultAutoevalsToOpenAI(): void {
  if (Object.getOwnPropertyDescriptor(globalThis, BEFORE)?.get) return
  let lent: string[] = []
  function takeBack(): void {
    for (const name of lent) delete process.env[name]
    lent = []
  }
  function lend(): void {
    const { env } = process
    const defaults: Env = {
      OPENAI_BASE_URL: env.BRAINTRUST_AI_GATEWAY_URL?.trim() || DEFAULT_BASE_URL,
      // Otherwise BRAINTRUST_API_KEY would go to OpenAI.
      OPENAI_API_KEY: PLACEHOLDER_KEY,
    }
    if (env.OPENAI_BASE_URL) return
    lent = Object.keys(defaults).filter((name) => !env[name])
    for (const name of lent) env[name] = defaults[name]
    // In case building the client throws.
    void Promise.resolve().then(takeBack)
  }
  onRead(BEFORE, lend)
  onRead(AFTER, takeBack)
}

function onRead(name: string, listener: () => void): void {
  let value: unknown = Reflect.get(globalThis, name)
  Object.defineProperty(globalThis, name, {
    configurable: true,
    enumerable: false,
    get() {
      listener()
      return value
    },
    set(next) {
      value = next
    },
  })
}
