import { defaultName, wordsOf } from '../agent/input.ts'
import { fieldOf } from '../agent/prompt.ts'
import { hasPlaceholder, type Redactor, withoutNumbering } from '../trace/redact.ts'
import { digest } from '../util/digest.ts'
import { asObjects, textOf } from '../util/json.ts'
import { escapeRegExp, oneLine } from '../util/text.ts'
import { splitMessages } from './cells.ts'
import type { Question } from './from-trace.ts'
import type { DatasetRow } from './rows.ts'
import { optionsInColumns } from './shared-columns.ts'

const NAME_LENGTH = 60
/** A placeholder, or a word that an earlier run may have redacted and this one does not: an address, id or key. */
const HIDDEN_WORD = '(?:\\[REDACTED\\]|[A-Za-z_.+-]{0,100}[\\d@][\\w.+@=-]{0,200})'
const LONGEST_PATTERN = 10_000

/** The tasks that a dataset has, so that none is added twice and no two share a name. */
export class KnownTasks {
  readonly #keys = new Set<string>()
  readonly #partlyHidden: RegExp[] = []
  readonly #names = new Set<string>()

  /** `redactor` is the one used on new tasks. It is applied to the rows too, so that they compare equal. */
  constructor(rows: DatasetRow[], redactor: Redactor) {
    for (const { cells, where } of rows) {
      const [given, earlier] = [fieldOf(cells, 'input'), optionsInColumns(cells).history]
      const { input = typeof given === 'number' ? String(given) : given, history = earlier } = splitMessages(
        given,
        earlier,
        where,
      )
      const key = keyOf(input, asObjects(history))
      this.#names.add(textOf(fieldOf(cells, 'name') ?? '') || defaultName(input))
      this.#keys.add(key).add(withoutNumbering(redactor.text(key)))
      if (!hasPlaceholder(key) || key.length > LONGEST_PATTERN) continue
      const literals = key.split('[REDACTED]').map(escapeRegExp)
      this.#partlyHidden.push(new RegExp(`^${literals.join(HIDDEN_WORD)}$`))
    }
  }

  has({ input, history }: Question): boolean {
    const key = keyOf(input, history)
    return this.#keys.has(key) || this.#partlyHidden.some((pattern) => pattern.test(key))
  }

  /** Adds a task and returns its name: the input, shortened if `isNamed`. A name that is taken gets a digest. */
  add({ input, history }: Question, isNamed: boolean): string {
    const key = keyOf(input, history)
    const short = oneLine(withoutNumbering(input), NAME_LENGTH)
    const first = isNamed ? short : input
    const name = this.#names.has(first) ? `${short} (${digest(key, 6)})` : first
    this.#keys.add(key)
    this.#names.add(name)
    return name
  }
}

function keyOf(input: unknown, history: { role?: unknown; content?: unknown }[]): string {
  const lines = [...history, { role: 'user', content: input }].map(
    ({ role, content }) => `${role} ${wordsOf(content).replace(/\s+/g, ' ').trim()}`,
  )
  return withoutNumbering(lines.join('\n'))
}
