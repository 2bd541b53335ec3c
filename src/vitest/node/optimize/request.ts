import type { Vitest } from 'vitest/node'
import { OPTIMIZE_FLAGS, type OptimizeRequest, requestFromFlags } from '../../../optimize/flags.ts'
import type { OptimizeSettings } from '../../../optimize/options.ts'
import type { Mode } from '../../../snapshot/mode.ts'
import { TracegateError } from '../../../util/errors.ts'
import { parseFlags } from '../../../util/flags.ts'

const USAGE = 'npx vitest run [filters] -- --optimize'

/** Undefined unless the user asked to optimize. Vitest refuses flags that it does not know, except after `--`. */
export function optimizeRequest(
  vitest: Vitest,
  mode: Mode | undefined,
  configured?: OptimizeSettings,
): OptimizeRequest | undefined {
  const dashes = process.argv.indexOf('--')
  const args = dashes < 0 ? [] : process.argv.slice(dashes + 1)
  // A misspelt --optimize or a lone --dry-run must not start an ordinary run, which would record.
  if (!args.some((arg) => arg.startsWith('--optim')) && !isOn(process.env.TRACEGATE_OPTIMIZE)) {
    const stray = args.find((arg) => /^--(?:dry-run|max-calls)\b/.test(arg))
    if (stray) throw new TracegateError('config', `${stray} goes only with --optimize: ${USAGE} ${stray}`)
    return undefined
  }

  const { values, positionals } = parseFlags(args, { ...OPTIMIZE_FLAGS, optimize: { help: '' } })
  const { watch, shard } = vitest.config
  const obstacle =
    (positionals.length > 0 &&
      `Vitest ignores "${positionals[0]}" after "--". Put filters before it: ${USAGE}`) ||
    (watch && `--optimize does not run in watch mode. Use: ${USAGE}`) ||
    (shard && '--optimize needs every eval of a prompt, so it cannot run with --shard.') ||
    ((mode === 'replay' || mode === 'live') &&
      `--optimize records, and TRACEGATE_MODE=${mode} forbids that. Unset it.`)
  if (obstacle) throw new TracegateError('config', obstacle)
  return requestFromFlags(values, configured)
}

function isOn(value = ''): boolean {
  if (/^(?:1|true|0|false|)$/i.test(value)) return /^(?:1|true)$/i.test(value)
  throw new TracegateError('config', `TRACEGATE_OPTIMIZE is "${value}", and must be 1 or 0.`)
}
