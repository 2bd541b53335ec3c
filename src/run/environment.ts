import type { ImageFiles } from '../agent/message.ts'
import { credentialsInHeaders } from '../gateway/credentials.ts'
import { checkHttpOptions, type HttpOptions } from '../gateway/http-options.ts'
import { BUDGET_RULES, type Budget, Ledger, type Limits } from '../gateway/limits.ts'
import type { Unrecorded } from '../gateway/routing.ts'
import type { Env } from '../providers/env.ts'
import { readEnvFiles } from '../providers/env-files.ts'
import { type Model, parseHeaders } from '../providers/model.ts'
import { loadModelEnv, secretsOf } from '../providers/model-env.ts'
import { checkPrices, type Prices } from '../providers/prices.ts'
import { Recognizer } from '../trace/recognizer.ts'
import { Redactor, type Secret } from '../trace/redact.ts'
import { Cancellation } from '../util/deadline.ts'
import { oncePerText } from '../util/once.ts'
import { checkOptions, is, type Rule } from '../util/options.ts'

/** Settings that hold for a whole run of tests, or for one call from outside Vitest. */
export interface EnvironmentOptions {
  /** The most that may be spent. Defaults to 500 model calls. */
  budget?: Budget
  /** Strings and patterns to keep out of snapshots and output. Credentials are kept out anyway. */
  redact?: readonly Secret[]
  prices?: Prices
  /** How to handle requests that are not model calls. */
  http?: HttpOptions
}

/** A run whose trace has placeholders. */
export interface HiddenRun {
  redactor: Redactor
  /** The run's events, as JSON. */
  stored: string
}

/** The settings and services that a run needs. */
export interface RunEnvironment extends Omit<EnvironmentOptions, 'budget'> {
  /** The directory that stored paths are relative to. */
  root: string
  /** Other folders whose `.env` files may hold secrets, such as a monorepo's package. */
  envFolders?: string[]
  /** The text of the test's file. */
  source?(): string
  /** Where a task's image files are found. By default, that is in `root`. */
  imageFiles?: ImageFiles
  env: Env
  limits: Limits
  cancellation: Cancellation
  onUnrecorded?(request: Unrecorded): void
  /** Called with each secret that a run finds, other than those in `redact`. */
  onSecret?(secret: string): void
  /** Called before a run is checked, if its trace has placeholders. */
  onHidden?(run: HiddenRun): void
}

export const ENVIRONMENT_RULES: Record<keyof EnvironmentOptions, Rule> = {
  budget: is.object,
  redact: {
    expects: 'an array of strings and regular expressions',
    accepts: is.listOf(is.either(is.string, is.regExp, is.oneOf(undefined))).accepts,
  },
  prices: is.object,
  http: is.object,
}

export function checkEnvironmentOptions({ budget = {}, prices, http }: EnvironmentOptions): void {
  checkHttpOptions('the options', http)
  checkOptions('budget', budget, BUDGET_RULES)
  checkPrices(prices)
}

/** The environment of a call from outside Vitest. */
export function standaloneEnvironment(
  options: EnvironmentOptions & { signal?: AbortSignal; concurrency?: number },
): RunEnvironment & { limits: Ledger } {
  checkEnvironmentOptions(options)
  const root = process.cwd()
  return {
    root,
    env: loadModelEnv(root),
    limits: new Ledger(options.budget, options.concurrency),
    redact: options.redact,
    prices: options.prices,
    cancellation: Cancellation.following(options.signal),
  }
}

const envFilesIn = oncePerText((folder) => readEnvFiles(folder))

/** Hides what the user listed, what is recognized as a secret, and the keys of the environment and of `models`. */
export function redactorFor(
  {
    env,
    redact,
    root = process.cwd(),
    envFolders = [],
    onSecret,
    variables = process.env,
  }: Pick<RunEnvironment, 'env' | 'redact' | 'envFolders' | 'onSecret'> & {
    root?: string
    variables?: NodeJS.ProcessEnv
  },
  ...models: (Model | boolean | undefined)[]
): Redactor {
  const recognizer = new Recognizer(onSecret)
  for (const folder of new Set([root, ...envFolders])) recognizer.addVariables(envFilesIn(folder))
  recognizer.addVariables(variables)
  const redactor = new Redactor(redact, recognizer)
  const options = models.filter((model) => typeof model === 'object')
  const headers = [
    parseHeaders(env.ANTHROPIC_CUSTOM_HEADERS),
    parseHeaders(env.OPENAI_CUSTOM_HEADERS),
    ...options.map(({ headers = {} }) => headers),
  ].flatMap(Object.entries)
  for (const secret of [
    ...secretsOf(env),
    ...options.map(({ apiKey }) => apiKey),
    ...credentialsInHeaders(headers),
  ])
    redactor.addKey(secret)
  return redactor
}
