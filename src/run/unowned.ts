import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { eventsIn, type Identity, type UnownedSnapshot } from '../snapshot/file.ts'
import { evalFilesOf, stemOf } from '../snapshot/names.ts'
import { eventsNamed } from '../trace/events.ts'
import type { Redactor } from '../trace/redact.ts'
import { namesIn } from '../util/files.ts'
import type { AnyCapture } from './options.ts'

// These bound the work for one run, so that renaming many tasks takes linear time.
const MAX_COMPARED = 200
const MAX_REPLAYS = 6

interface Entry {
  file: string
  identity: Identity
  /** The words of its prompt and input, prefixed with the file's suffix to match only the same trial and capture. */
  terms: Set<string>
}

const endingOf = (file: string): string => basename(file).slice(stemOf(basename(file))?.length)

function termsOf(file: string, texts: string[]): Set<string> {
  const ending = endingOf(file)
  const words = texts.flatMap((text) => [text, ...(text.match(/[\p{L}\p{N}]+/gu) ?? [])])
  return new Set(['', ...words].map((word) => `${ending} ${word}`))
}

function textsIn(value: unknown, depth = 0): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)]
  if (typeof value !== 'object' || !value || ArrayBuffer.isView(value) || depth > 8) return []
  return Object.values(value).flatMap((child) => textsIn(child, depth + 1))
}

/** Whether a snapshot folder's eval file is gone, as after a rename or a move. */
export const isOrphan = (folder: string): boolean => !evalFilesOf(folder).some(existsSync)

/** The snapshots that no test owns. A renamed test ranks them by shared words, and takes one that replays. */
export class UnownedSnapshots {
  readonly #byTerm = new Map<string, Set<Entry>>()
  readonly #free = new Set<Entry>()

  /** `folder` holds the eval file's snapshots. `orphans` are the folders of eval files that are gone. */
  constructor(folder: string, isOwned: (stem: string) => boolean, orphans: string[]) {
    const filesIn = (parent: string): string[] =>
      namesIn(parent)
        .filter(stemOf)
        .map((name) => join(parent, name))
    const own = filesIn(folder)
    const unowned = new Set([
      ...own.filter((file) => !isOwned(stemOf(basename(file)) ?? '')),
      ...orphans.flatMap(filesIn),
    ])
    if (!unowned.size) return
    const entries: Entry[] = []
    const copies = new Map<string | undefined, string>()
    for (const file of new Set([...unowned, ...own])) {
      const events = eventsIn(file) ?? []
      const start = eventsNamed(events, 'trace.start')[0]?.data
      copies.set(start?.copyOf, file)
      if (!start || !unowned.has(file)) continue
      const given = [...eventsNamed(events, 'prompt'), ...eventsNamed(events, 'user')]
      const texts = given.map(({ data }) => data.text)
      entries.push({ file, identity: start, terms: termsOf(file, texts) })
    }
    for (const entry of entries) {
      // A copy from another folder has the name of its original.
      if ((copies.get(basename(entry.file)) ?? entry.file) !== entry.file) continue
      this.#free.add(entry)
      for (const term of entry.terms) this.#byTerm.set(term, (this.#byTerm.get(term) ?? new Set()).add(entry))
    }
  }

  /** The snapshots that may be this run's under a former name, the likeliest first. `file` is its missing snapshot. */
  *candidates(
    file: string,
    identity: Identity,
    options: AnyCapture,
    redactor: Redactor,
  ): Iterable<UnownedSnapshot> {
    if (!this.#free.size) return
    const { input, history, vars, prompt, agent, normalize } = options
    const termsFor = (value: unknown): Set<string> =>
      termsOf(
        file,
        textsIn(value).map((text) => redactor.text(text)),
      )
    const terms = termsFor([input, history, vars, typeof prompt === 'object' ? prompt.text : prompt])
    // The built-in loop stores its input as it is, so a new task need not try the recordings of others.
    const isStoredAsIs = !agent && !normalize && typeof input === 'string' && redactor.text(input) === input
    const needed = isStoredAsIs ? [...termsFor(input.match(/[\p{L}\p{N}]+/gu))] : []
    const lists = [...terms]
      .map((term) => this.#byTerm.get(term) ?? new Set<Entry>())
      .sort((a, b) => a.size - b.size)

    function likeness(entry: Entry): number {
      const shared = [...terms].filter((term) => entry.terms.has(term)).length
      const sameNames = (['variant', 'task', 'eval'] as const).filter(
        (name) => entry.identity[name] === identity[name],
      )
      return shared + sameNames.length / 4 + 1 / (4 + entry.terms.size)
    }

    const tried = new Set<Entry>()
    for (let misses = 0; misses < MAX_REPLAYS; ) {
      const [best] = firstOf(lists, tried)
        .filter((entry) => needed.every((term) => entry.terms.has(term)))
        .map((entry) => ({ entry, likeness: likeness(entry) }))
        .sort((a, b) => b.likeness - a.likeness)
      if (!best) return
      const { entry } = best
      tried.add(entry)
      const events = eventsIn(entry.file)
      if (events) yield { file: entry.file, events, take: () => this.#take(entry) }
      // A snapshot that a similar task took meanwhile does not count towards `MAX_REPLAYS`.
      if (this.#free.has(entry)) misses++
    }
  }

  #take(entry: Entry): boolean {
    for (const term of entry.terms) this.#byTerm.get(term)?.delete(entry)
    return this.#free.delete(entry)
  }
}

function firstOf(lists: Set<Entry>[], except: Set<Entry>): Entry[] {
  const found = new Set<Entry>()
  for (const list of lists) {
    for (const entry of list) {
      if (!except.has(entry)) found.add(entry)
      if (found.size === MAX_COMPARED) return [...found]
    }
  }
  return [...found]
}
