import type { Snapshot } from '../../snapshot/file.ts'
import { TracegateError } from '../../util/errors.ts'
import { indent, printable } from '../../util/text.ts'

/** The first difference between a run and its recording. */
export interface Difference {
  /** Completes "The recording is stale: ...". */
  summary: string
  before?: string
  after?: string
  /** The text is the prompt, so its lines can be looked up in the prompt's file. */
  isPrompt?: boolean
  /** The difference is in a request made by the user's own code. */
  isRequest?: boolean
  hint?: string
}

export class StaleError extends TracegateError {
  readonly difference: Difference

  constructor(difference: Difference) {
    super('stale', `The recording is stale: ${difference.summary}.`)
    this.difference = difference
  }
}

type SnapshotLabel = Pick<Snapshot, 'name' | 'command' | 'isNew'>

const MAX_LINES = 6
const MAX_WIDTH = 160

const UNSTEADY =
  'Two runs of the same code differ here, so CI would fail. Only ids, timestamps, durations, ports and temporary paths may differ. Make the value the same in each run, or match it in "normalize".'

/** A stale-prompt error's message without the test name or `vars`, so it is the same for every test the edit broke. */
export const sharedMessages = new WeakMap<Error, string>()

export async function explainStale(
  { summary, before, after, isPrompt, hint }: Difference,
  { name, command, isNew }: SnapshotLabel,
  prompt?: { file: string; text: string; line?: number },
): Promise<TracegateError> {
  const paragraphs = [
    isNew
      ? `The new recording of "${name}" does not replay: ${summary}.`
      : `The recording of "${name}" is stale: ${summary}.`,
  ]
  const fix = isNew ? `${UNSTEADY} Then run: ${command}` : `Record it again with: ${command}`
  let shared: string | undefined
  if (before !== undefined || after !== undefined) {
    const { line, removed, added } = await firstHunk(before ?? '', after ?? '')
    const inFile = prompt?.text.split('\n').indexOf(added[0] ?? '', line - 1) ?? -1
    const inPrompt = added[0] && inFile >= 0 ? inFile + 1 : line
    const place = isPrompt && prompt ? [`${prompt.file}:${prompt.line ?? inPrompt}`] : []
    const column = firstDifference(removed[0] ?? '', added[0] ?? '')
    paragraphs.push(indent([...place, ...show('-', removed, column), ...show('+', added, column)].join('\n')))
    if (isPrompt && !isNew) {
      const edit = indent([...place, ...(await changedWords(removed, added))].join('\n'))
      shared = [`The recording is stale: ${summary}.`, edit, fix].join('\n\n')
    }
  }
  if (hint) paragraphs.push(hint)
  const error = new TracegateError('stale', printable([...paragraphs, fix].join('\n\n')))
  if (shared) sharedMessages.set(error, printable(shared))
  return error
}

async function changedWords(removed: string[], added: string[]): Promise<string[]> {
  const { diffWordsWithSpace } = await import('diff')
  const changes = diffWordsWithSpace(removed.join('\n'), added.join('\n'), { maxEditLength: 200 })
  const side = (name: 'added' | 'removed', whole: string[]): string[] =>
    changes
      ?.flatMap((change) => (change[name] ? change.value : []))
      .join(' ')
      .split('\n') ?? whole
  return [...show('-', side('removed', removed), 0), ...show('+', side('added', added), 0)]
}

export function explainMissing(what: string, { name, command }: SnapshotLabel): TracegateError {
  return new TracegateError(
    'missing',
    printable(`${what} of "${name}" is missing, and this run only replays.\n\nRecord it with: ${command}`),
  )
}

async function firstHunk(
  before: string,
  after: string,
): Promise<{ line: number; removed: string[]; added: string[] }> {
  const [oldLines, newLines] = [before ? before.split('\n') : [], after ? after.split('\n') : []]
  const start = firstDifference(oldLines, newLines)
  // Only the start of the change is shown, so only that much is compared.
  const near = (lines: string[]): string[] => lines.slice(start, start + 200)
  const { diffArrays } = await import('diff')
  const changes = diffArrays(near(oldLines), near(newLines))
  const end = changes.findIndex((change) => !change.added && !change.removed)
  const hunk = end < 0 ? changes : changes.slice(0, end)
  const side = (name: 'added' | 'removed'): string[] =>
    hunk.flatMap((change) => (change[name] ? change.value : []))
  return { line: start + 1, removed: side('removed'), added: side('added') }
}

function firstDifference(a: ArrayLike<string>, b: ArrayLike<string>): number {
  let index = 0
  while (index < a.length && a[index] === b[index]) index++
  return index
}

function show(sign: string, lines: string[], column: number): string[] {
  const shown = lines.slice(0, MAX_LINES).map((line, index) => {
    const from = index === 0 && column > MAX_WIDTH - 40 ? column - 40 : 0
    const part = line.slice(from, from + MAX_WIDTH).toWellFormed()
    return `${sign} ${from ? '…' : ''}${part || '(empty line)'}${line.length > from + MAX_WIDTH ? '…' : ''}`
  })
  return lines.length > MAX_LINES ? [...shown, `${sign} …`] : shown
}
