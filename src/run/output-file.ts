// Commands write the user's files only through this module.
import {
  accessSync,
  type BigIntStats,
  closeSync,
  constants,
  createReadStream,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readlinkSync,
  realpathSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, extname, resolve, sep } from 'node:path'
import { text } from 'node:stream/consumers'
import { TRACES_FOLDER } from '../snapshot/names.ts'
import { TracegateError } from '../util/errors.ts'
import { cannotWrite, displayPath, PendingFile } from '../util/files.ts'

export interface OutputRules {
  /** The files that the command reads. `-` is standard input. */
  inputs?: readonly string[]
  /** Whether the existing file is this command's own earlier output, which it may replace. */
  isOwn?(file: string): boolean | Promise<boolean>
  /** Set if the user did not name the file: only `isOwn` files are replaced. Completes "…, which" in the error. */
  unlessOwn?: string
  /** What to do after a refusal. */
  fix?: string
}

/** How the output of `report`, of `analyze --json` and of `analyze` begins. */
const REPORT = /^(?:<!doctype html|\{"id":.*"stats":\{"steps":|.*: \w+, [\d,]+ steps?, [\d,]+ tool calls?\n)/

type Writer = Pick<PendingFile, 'append' | 'commit' | 'discard'>

export interface OutputFile {
  /** The regular file that is written, behind any links. Undefined for a device or a pipe. */
  target: string | undefined
  isStandardOutput: boolean
  open(): Writer
  write(content: string | Uint8Array): void
}

/**
 * Checks that `path` can be written, and that nothing of value would be lost. Call it before anything is paid for.
 * A regular file is replaced in one step, through any link. A device or a pipe is written as it is.
 */
export async function outputFile(path: string, rules: OutputRules = {}): Promise<OutputFile> {
  const file = resolve(path)
  const stats = writing(file, () => statSync(file, { bigint: true, throwIfNoEntry: false }))
  // /dev/stdout may lead to a socket, which cannot be opened, or to a file that the shell appends to.
  const stream = [process.stdout, process.stderr].find(({ fd }) =>
    isSame(stats, fstatSync(fd, { bigint: true })),
  )
  const isDevice = stats && !stats.isFile() && !stats.isDirectory()
  const target = stream || isDevice ? undefined : writing(file, () => behindLinks(file))
  if (target && stats) {
    const objection = stats.isFile() ? await objectionTo(file, target, rules) : 'is a folder'
    if (objection)
      throw new TracegateError(
        'config',
        `This would replace ${displayPath(file)}, which ${objection}. ${rules.fix ?? 'Give -o another file.'}`,
      )
  }
  if (stats && !stream) writing(file, () => accessSync(file, constants.W_OK))
  if (target) new PendingFile(firstMissing(target)).discard()

  function open(): Writer {
    if (stream) return { append: (content) => void stream.write(content), commit() {}, discard() {} }
    return target ? new PendingFile(target) : deviceWriter(file)
  }
  return {
    target,
    isStandardOutput: stream === process.stdout,
    open,
    write(content) {
      const writer = open()
      writer.append(content)
      writer.commit()
    },
  }
}

/** Whether two paths lead to one existing file, by whatever links. `-` is standard input. */
export function isSameFile(first: string, second: string): boolean {
  const statsOf = (path: string): BigIntStats | undefined =>
    path === '-' ? fstatSync(0, { bigint: true }) : statSync(path, { bigint: true, throwIfNoEntry: false })
  return isSame(statsOf(first), statsOf(second))
}

const isSame = (a?: BigIntStats, b?: BigIntStats): boolean =>
  Boolean(a?.ino) && a?.ino === b?.ino && a?.dev === b?.dev

async function objectionTo(file: string, target: string, rules: OutputRules): Promise<string | undefined> {
  if (rules.inputs?.some((input) => isSameFile(input, target))) return 'is an input of this command'
  // Go by the path, since a snapshot may be empty or damaged.
  if (target.split(sep).includes(TRACES_FOLDER) && target.endsWith('.jsonl')) return 'is a snapshot'
  if (await rules.isOwn?.(target)) return undefined
  if (rules.unlessOwn) return rules.unlessOwn
  if ([file, target].some((path) => basename(path) === 'SKILL.md')) return 'is a skill'
  const { looksLikeLog } = await import('../import/looks-like-log.ts')
  if (await looksLikeLog(target)) return 'holds a trace or a log'
  // The shell turns `-o logs/*.log` into one log as the output, and the others as inputs.
  const isAlike = (input: string): boolean =>
    dirname(resolve(input)) === dirname(file) && extname(input) === extname(file)
  if (!extname(file) || !rules.inputs?.some(isAlike)) return undefined
  const start = await text(createReadStream(target, { end: 4095 }))
  return start && !REPORT.test(start) ? 'looks like one of the inputs, as after -o logs/*.log' : undefined
}

/** Where a write to `file` would land, even through a link to a file that does not exist yet. */
function behindLinks(file: string): string {
  if (existsSync(file)) return realpathSync.native(file)
  const isLink = lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()
  return isLink ? behindLinks(resolve(realpathSync.native(dirname(file)), readlinkSync(file))) : file
}

/** The first part of a path that does not exist. A test write there leaves no folder behind. */
const firstMissing = (path: string): string =>
  existsSync(dirname(path)) || dirname(path) === path ? path : firstMissing(dirname(path))

function deviceWriter(file: string): Writer {
  let descriptor: number | undefined = writing(file, () => openSync(file, 'w'))
  const close = (): void => {
    if (descriptor !== undefined) closeSync(descriptor)
    descriptor = undefined
  }
  return {
    append: (content) => writing(file, () => writeFileSync(descriptor as number, content)),
    commit: close,
    discard: close,
  }
}

function writing<Result>(file: string, work: () => Result): Result {
  try {
    return work()
  } catch (error) {
    throw cannotWrite(file, error)
  }
}
