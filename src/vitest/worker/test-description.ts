import { wordsOf } from '../../agent/input.ts'
import type { PromptFile } from '../../agent/prompt.ts'
import type { Trace } from '../../analysis/types.ts'
import { literalsIn } from '../../optimize/placeholders.ts'
import type { AnyCapture } from '../../run/options.ts'
import { type Redactor, withoutNumbering } from '../../trace/redact.ts'
import { toJson } from '../../util/json.ts'
import type { Experiment, PromptUse, TestDescription } from '../protocol.ts'
import { promptsRead } from './inputs.ts'

/** Adds one capture to what the optimizer knows of a test. `trace` is undefined if there was no run. */
export function describeTest(
  sofar: TestDescription | undefined,
  options: AnyCapture,
  trace: Trace | undefined,
  redactor: Redactor,
  { prompts: tested }: Experiment,
): TestDescription {
  // Compare only letters and digits, since an agent may indent, trim, quote or unescape its prompt.
  const comparable = (text: string): string =>
    withoutNumbering(redactor.text(text))
      .replace(/\\[\\nt]*/g, '')
      .replace(/[^\p{L}\p{N}]+/gu, '')
  const sent = comparable([trace?.prompt, ...(trace?.userMessages ?? []).map(({ text }) => text)].join('\n'))
  /** The share of `template`'s literal text that appears in `text`, from 0 to 1. */
  const share = (text: string, template: string, separator?: string): number => {
    const parts = literalsIn(template).flatMap((part) => (separator ? part.split(separator) : part))
    const size = (list: string[]): number => list.join('').length
    const wanted = parts.map(comparable)
    return size(wanted.filter((part) => text.includes(part))) / (size(wanted) || 1)
  }

  const prompts = [...(sofar?.prompts ?? [])]
  const use = ({ file, key }: PromptFile, how: Omit<PromptUse, 'file' | 'key'>): void => {
    prompts.push({ file, key, ...how })
  }
  const named = Object.entries(options.prompts ?? {})
  for (const [name, prompt] of named) if (typeof prompt === 'object') use(prompt, { name, isGiven: true })
  if (typeof options.prompt === 'object') use(options.prompt, { isGiven: true })
  // A prompt also counts when its text was put into a longer prompt, or into the agent's own.
  const given = [options.prompt ?? '', ...named.map(([, prompt]) => prompt)]
  const inline = comparable(given.filter((prompt) => typeof prompt === 'string').join('\n'))
  const inFiles = comparable(given.filter((prompt) => typeof prompt === 'object').join('\n'))
  const isOnlyFile = typeof options.prompt === 'object' && !options.agent
  for (const prompt of promptsRead.values()) {
    const isIn = (text: string): boolean => share(text, prompt.text) === 1
    if (isIn(inline) || (!isOnlyFile && isIn(sent) && !isIn(inFiles))) use(prompt, { isGiven: false })
  }

  const received = { ...sofar?.received }
  for (const [name, { original, candidate }] of Object.entries(tested)) {
    if (received[name] === 'original') continue
    const isWhole = share(sent, candidate) === 1
    const isInAnother = Object.entries(tested).some(
      ([other, texts]) => other !== name && share(comparable(texts.candidate), original) === 1,
    )
    if (!isWhole && !isInAnother && share(sent, original) === 1) received[name] = 'original'
    // A template may leave some of its lines out.
    else if (isWhole || share(sent, candidate, '\n') >= 0.5) received[name] = 'candidate'
  }
  return {
    input: redactor.text(wordsOf(options.input)),
    expected: options.expected === undefined ? undefined : redactor.value(toJson(options.expected)),
    ...sofar,
    prompts,
    received,
    model: options.model,
  }
}
