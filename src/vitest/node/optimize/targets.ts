import { basename, extname } from 'node:path'
import type { TestCase } from 'vitest/node'
import { literalsIn, placeholdersIn } from '../../../optimize/placeholders.ts'
import {
  describePlace,
  identityOf,
  PromptFiles,
  type PromptGroup,
  type PromptPlace,
} from '../../../optimize/prompt-file.ts'
import { TracegateError } from '../../../util/errors.ts'
import { oncePerText } from '../../../util/once.ts'
import type { PromptUse } from '../../protocol.ts'
import { experimentWith, type InnerVitest, survey } from './inner-vitest.ts'

export const promptsOf = (test: TestCase): PromptUse[] => test.meta().tracegateDescription?.prompts ?? []

/** Groups the tests' prompts. Each is optimized alone, unless an eval lists it with others in `prompts`. */
export function groupPrompts(tests: TestCase[], root: string): PromptGroup[] {
  const identify = identifier()
  const uses = new Map<string, PromptUse>()
  const groups = new Map<string, Set<string>>()
  for (const own of tests.map(promptsOf)) {
    for (const use of own) {
      const id = identify(use)
      if (uses.get(id)?.name === undefined) uses.set(id, use.name === undefined ? (uses.get(id) ?? use) : use)
      if (!groups.has(id)) groups.set(id, new Set([id]))
    }
    if (!own.some(({ name }) => name !== undefined)) continue
    const joined = new Set(own.flatMap((use) => (use.isGiven ? [...(groups.get(identify(use)) ?? [])] : [])))
    for (const id of joined) groups.set(id, joined)
  }
  return [...new Set([...groups.keys()].sort().map((id) => groups.get(id)))].map((ids = new Set()) => {
    const members = [...ids].flatMap((id) => uses.get(id) ?? [])
    const names = members.map(({ name, key, file }) => name ?? key ?? basename(file, extname(file)))
    const isShared = (name = ''): boolean => names.indexOf(name) !== names.lastIndexOf(name)
    return Object.fromEntries(
      members.map(({ file, key }, index) => [
        isShared(names[index]) ? describePlace({ file, key }, root) : names[index],
        { file, key },
      ]),
    )
  })
}

export interface Users {
  files: PromptFiles
  tests: TestCase[]
  /** The prompts that are known to reach a model. */
  reaching: Set<string>
}

/**
 * Finds the tests whose snapshots depend on a group, by altering each prompt in memory and replaying every eval.
 * The names are not enough: an eval can import a prompt without naming it, or name one that its agent never reads.
 */
export async function findUsers(
  group: PromptGroup,
  surveyed: TestCase[],
  inner: InnerVitest,
  root: string,
): Promise<Users> {
  const files = new PromptFiles(group)
  const identify = identifier()
  const fresh = new Set(surveyed.filter((test) => !isStale(test)).map(({ id }) => id))
  const users = new Set<string>()
  const reaching = new Set<string>()
  for (const [name, place] of Object.entries(group)) {
    const text = files.texts[name] ?? ''
    if (placeholdersIn(text).length && !/\p{L}/u.test(literalsIn(text).join(''))) {
      throw new TracegateError(
        'config',
        `${describePlace(place, root)} has only placeholders, so there is nothing to rewrite. Name the prompts that fill them.`,
      )
    }
    const probed = fresh.size
      ? (await survey(inner, experimentWith(files, { ...files.texts, [name]: altered(text) }))).tests
      : []
    const changed = new Set(probed.filter((test) => fresh.has(test.id) && isStale(test)).map(({ id }) => id))
    if (changed.size) reaching.add(name)
    for (const test of surveyed) {
      const uses = promptsOf(test).filter((use) => identify(use) === identify(place))
      const isUnaffected = fresh.has(test.id) && !changed.has(test.id)
      const received = probed.find(({ id }) => id === test.id)?.meta().tracegateDescription?.received[name]
      const isGiven = uses.some((use) => use.isGiven)
      if (isUnaffected && received === 'original' && (isGiven || (uses.length && !changed.size)))
        throw rewriteNotReceived(place, test.fullName, root)
      if (isGiven || changed.has(test.id) || (uses.length && !isUnaffected)) users.add(test.id)
    }
  }
  const tests = surveyed.filter(({ id }) => users.has(id))
  if (!reaching.size && tests.every(({ id }) => fresh.has(id))) throw promptNotReceived(group, root)
  return { files, tests, reaching }
}

export function promptNotReceived(group: PromptGroup, root: string): TracegateError {
  const places = Object.values(group).map((place) => describePlace(place, root))
  return new TracegateError(
    'config',
    `The text of ${places.join(' and ')} did not reach the model in any test, so a rewrite could not be tested. Name the prompt that the agent uses, or send the "prompt" argument of "agent" to the model.`,
  )
}

export function rewriteNotReceived(place: PromptPlace, test: string, root: string): TracegateError {
  return new TracegateError(
    'config',
    `A change to ${describePlace(place, root)} did not reach the model in "${test}", which still got the old text. The agent reads a copy, such as a built file, or reads it in another process. Read that file in the eval's process, or give your agent the "prompt" or "prompts" argument of "agent".`,
  )
}

function isStale(test: TestCase): boolean {
  const code = test.meta().tracegate?.error?.code
  return code === 'stale' || code === 'missing'
}

/**
 * A slightly changed prompt, with one more word in each line of prose.
 * Placeholders and front matter stay valid.
 */
function altered(text: string): string {
  const placeholders = placeholdersIn(text)
  const result = literalsIn(text)
    .map(
      (part, index) =>
        part.replace(/^(.*?\p{L}) (?=\p{L})/gmu, '$1 indeed ') + (placeholders[index]?.text ?? ''),
    )
    .join('')
  return result === text ? `${text.trimEnd()}\nIndeed.` : result
}

/** A memoized `identityOf`, so that a file is parsed once for each prompt. */
function identifier(): (place: PromptPlace) => string {
  const identify = oncePerText((place) => identityOf(JSON.parse(place)))
  return ({ file, key }) => identify(JSON.stringify({ file, key }))
}
