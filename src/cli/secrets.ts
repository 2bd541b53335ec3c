// The one place where commands get the project's redactor.

import { resolve } from 'node:path'
import type { Trace } from '../analysis/types.ts'
import { loadModelEnv } from '../providers/model-env.ts'
import { lastScored } from '../report/run/as-tested.ts'
import { redactorFor } from '../run/environment.ts'
import { analyzeAsScored, storedScoring, verdictsOf } from '../run/scoring.ts'
import type { TraceEvent } from '../trace/events.ts'
import type { Redactor, Secret } from '../trace/redact.ts'
import { redactError } from '../trace/redact-error.ts'
import { type Run, viewRun } from '../trace/view.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { namesIn } from '../util/files.ts'
import type { Flag, FlagValues } from '../util/flags.ts'
import { type Command, defineCommand } from './command.ts'
import { configsAbove, pluginOptionsIn } from './project-config.ts'
import { redactedAnalysis } from './redacted-analysis.ts'

const EXPRESSION = /^\/(.+)\/([imsu]*)g?$/s

export const SECRET_FLAGS = {
  redact: {
    value: 'TEXT',
    multiple: true,
    help: 'Also hide this secret: text, or a /regex/. Can be repeated',
  },
  config: { value: 'FILE', short: 'c', help: "Vitest's config file (default: the nearest)" },
  'no-config': { help: 'Do not run the Vitest config to read its "redact" option' },
} as const satisfies Record<string, Flag>

type SecretFlags = FlagValues<typeof SECRET_FLAGS>

export interface RedactedRun {
  run: Run
  /** `verdicts` defaults to the judge's verdicts that the run has stored. */
  analyzed(verdicts?: TraceEvent<'judge'>[]): Trace
}

/** The secrets to hide in everything that a command prints, writes or sends. */
export class Secrets {
  readonly redact: Secret[]
  readonly configs: string[]
  /** The configs and `.env` files that the secrets come from. */
  readonly files: string[]
  readonly #env = loadModelEnv(process.cwd())
  /** A copy, since `process.env` is slow to list for every trace. */
  readonly #variables = { ...process.env }

  constructor(redact: Secret[], configs: string[]) {
    this.redact = redact
    this.configs = configs
    const envFiles = namesIn('.').filter((name) => /^\.env(?:\.|$)/.test(name))
    this.files = [...configs, ...envFiles]
  }

  /** Make a new redactor for each trace, so that its placeholders do not depend on the other traces. */
  redactor(): Redactor {
    return redactorFor({ redact: this.redact, env: this.#env, variables: this.#variables })
  }

  /** Whether a run's id holds `text`, as it is or as it is printed. */
  hasId({ id = '' }: Run, text: string): boolean {
    return id.includes(text) || this.redactor().text(id).includes(text)
  }

  hideIn(run: Run): RedactedRun {
    const redactor = this.redactor()
    const events = redactedEvents(run.events, redactor)
    const hidden = redactor.placeholders.numbers.size ? viewRun(events) : { ...run }
    hidden.id = run.id && this.redactor().text(run.id)
    const scored = lastScored(run)
    const scoring = redactor.value(scored ?? storedScoring(run))
    return {
      run: hidden,
      analyzed: (verdicts = verdictsOf(hidden, scored)) => ({
        ...hidden,
        // An eval analyzes the redacted trace, and its `ignore` quotes that.
        analysis:
          (scoring?.ignore ?? scoring?.patterns ?? scoring?.decidedBy)
            ? analyzeAsScored(hidden, scoring, verdicts)
            : redactedAnalysis(run, hidden, redactor, verdicts),
      }),
    }
  }
}

export function redactedEvents(events: TraceEvent[], redactor: Redactor): TraceEvent[] {
  const hide = (event: TraceEvent): TraceEvent =>
    event.name === 'outcome' || event.name === 'unread' ? redactor.value(event) : redactor.event(event)
  const { size } = redactor
  const hidden = events.map(hide)
  // A later event may show that something in an earlier one is a secret.
  return redactor.size > size ? hidden.map(hide) : hidden
}

/** Runs `work` with the secrets of the project in the current folder, and of any in `folders`. */
export async function withSecrets<Result>(
  flags: SecretFlags,
  work: (secrets: Secrets) => Promise<Result>,
  folders: string[] = [],
): Promise<Result> {
  const nearest = (): string[] => [process.cwd(), ...folders].flatMap(configsAbove)
  const configs = flags['no-config'] ? [] : flags.config ? [resolve(flags.config)] : nearest()
  const listed = (await pluginOptionsIn(configs, ['redact'])).flatMap(({ redact = [] }) => redact)
  const secrets = new Secrets([...(flags.redact ?? []).map(secretOf), ...listed], configs)
  try {
    return await work(secrets)
  } catch (error) {
    // An error may quote the start of a line of a log, and an expression cannot match a secret that was cut short.
    if (isTracegateError(error, 'input') && secrets.redact.some((secret) => secret instanceof RegExp))
      error.message = error.message.replace(/[^\s"]{1,80}…/g, '…')
    throw redactError(error, secrets.redactor())
  }
}

interface TraceCommand<Flags extends Record<string, Flag>> extends Omit<Command<Flags>, 'run'> {
  /** Other folders whose projects' secrets must be hidden too. */
  folders?(flags: FlagValues<Flags>): string[]
  run(args: string[], flags: FlagValues<Flags>, secrets: Secrets): Promise<number>
}

/** A command that prints, writes or sends traces. */
export function defineTraceCommand<const Flags extends Record<string, Flag>>(
  command: TraceCommand<Flags>,
): Command {
  return defineCommand<Record<string, Flag>>({
    ...command,
    flags: { ...command.flags, ...SECRET_FLAGS },
    run(args, given) {
      const flags = given as FlagValues<Flags> & SecretFlags
      return withSecrets(flags, (secrets) => command.run(args, flags, secrets), command.folders?.(flags))
    },
  })
}

function secretOf(text: string): Secret {
  const [, source, flags] = EXPRESSION.exec(text) ?? []
  try {
    return source ? new RegExp(source, flags) : text
  } catch {
    throw new TracegateError(
      'config',
      'A --redact between slashes must be a valid regular expression. Check its brackets.',
    )
  }
}
