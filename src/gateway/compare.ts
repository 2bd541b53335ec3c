import { hasPlaceholder, isStandIn, withoutNumbering } from '../trace/redact.ts'
import { canonicalJson, mapStrings } from '../util/json.ts'
import { everywhere, withLineFeeds } from '../util/text.ts'

/** Hides a value that changes from run to run: a pattern to blank out, or a function that rewrites text. */
export type Normalizer = RegExp | ((text: string) => string)

/** Decides whether a recorded value and today's are the same. */
export class Comparer {
  readonly #normalizers: ((text: string) => string)[]

  constructor(normalizers: readonly Normalizer[] = []) {
    this.#normalizers = normalizers.map((normalizer) => {
      if (typeof normalizer === 'function') return normalizer
      const pattern = everywhere(normalizer)
      return (text) => text.replace(pattern, '[normalized]')
    })
  }

  /** The form in which values are compared and their difference is shown. */
  view(value: unknown): string {
    if (value === undefined) return ''
    const normalized = mapStrings(value, (text) =>
      this.#normalizers.reduce(
        (sofar, normalize) => normalize(sofar),
        // The second form is a line ending within JSON that is itself held in a string.
        withoutNumbering(withLineFeeds(text)).replaceAll('\\r\\n', '\\n'),
      ),
    )
    return typeof normalized === 'string' ? normalized : canonicalJson(normalized, 2)
  }

  same(recorded: unknown, fresh: unknown): boolean {
    if (recorded === fresh || JSON.stringify(recorded) === JSON.stringify(fresh)) return true
    const [before, after] = [this.view(recorded), this.view(fresh)]
    return before === after || (hasPlaceholder(before) && matchesAroundSecrets(before, after))
  }
}

/** A key that was hidden while recording is unknown where no key is set, so another key may stand in its place. */
function matchesAroundSecrets(recorded: string, fresh: string): boolean {
  const [first = '', ...rest] = recorded.split('[REDACTED]')
  if (!fresh.startsWith(first)) return false
  let position = first.length
  for (const [index, part] of rest.entries()) {
    const isLast = index === rest.length - 1
    const start = isLast ? fresh.length - part.length : fresh.indexOf(part, position + 1)
    if (start <= position || !fresh.startsWith(part, start) || !mayBeKey(fresh.slice(position, start)))
      return false
    position = start + part.length
  }
  return true
}

const mayBeKey = (text: string): boolean =>
  text === '[REDACTED]' || (/^[\w.~+/=-]+$/.test(text) && !isStandIn(text))
