import { hasSeveralAgents } from '../../trace/agents/links.ts'
import type { ToolDefinition } from '../../trace/events.ts'
import type { Run, Step } from '../../trace/view.ts'
import { digest } from '../../util/digest.ts'
import { type Json, textOf } from '../../util/json.ts'
import { once } from '../../util/once.ts'
import { describeAgent } from '../conversations/describe.ts'
import { type Passage, passagesOf } from '../passages.ts'

/** In characters: about 25,000 tokens of English. */
const WINDOW_LENGTH = 100_000
const MAX_REPEATED_LENGTH = WINDOW_LENGTH / 2
const PIECE_LENGTH = 20_000

interface Section {
  label: string
  text: string
}

/** The judge's message for one window, given its notes on the windows before. */
type Window = (notes: string) => string

const LABELS: Record<Passage['kind'], string> = {
  prompt: 'system prompt',
  tools: 'tool definitions',
  history: 'message from before this run: context, and not to be judged',
  user: 'user',
  asked: 'message from the program, not from the user',
  thinking: 'agent thinking',
  reply: 'agent reply',
  call: 'agent tool call',
  result: 'tool result',
}

const SEVERAL_AGENTS =
  "Several agents take part. Judge each step by its own agent's prompt and tools. The user does not see the replies of a step that is marked as an aside, or as inside a call."

const IMAGES =
  'Where a message says [image] or the like, the agent saw an image that you cannot. What it says of that image is not unsupported for that reason.'

const hasImages = ({ history = [], userMessages }: Run): boolean =>
  [...history, ...userMessages].some(({ text }) => /\[\w{0,12}image\w{0,12}\]/.test(text))

/** A whole run as the judge reads it, in as many windows as it takes. Nothing is left out. */
export function windowsOf(run: Run, expected: Json | undefined): Window[] {
  const isShared = hasSeveralAgents(run.steps)
  const setting: Section[] = [
    ...(isShared
      ? [{ label: 'about this run', text: SEVERAL_AGENTS }, ...briefingsOf(run)]
      : [
          { label: LABELS.prompt, text: run.prompt },
          { label: LABELS.tools, text: run.tools?.map(textOf).join('\n') ?? '' },
        ]),
    { label: 'about the images', text: hasImages(run) ? IMAGES : '' },
    { label: 'expected result, which the agent did not see', text: textOf(expected) },
  ].filter(({ text }) => text)
  const story: Section[] = [
    ...passagesOf(run)
      .filter(({ kind }) => kind !== 'prompt' && kind !== 'tools')
      .map((passage) => sectionOf(passage, isShared ? run.steps[passage.step - 1] : undefined)),
    { label: 'how the run ended', text: run.status },
  ]
  // The run cannot hold a digest of itself, so nothing in it can forge a section's heading.
  const mark = digest([...setting, ...story].map(({ text }) => text).join(''), 12)
  const render = (sections: Section[]): string =>
    sections.map(({ label, text }) => `[${mark} ${label}]\n${text}`).join('\n\n')

  const task: Section = { label: 'the task, repeated', text: run.input }
  const repeats = lengthOf([...setting, task]) <= MAX_REPEATED_LENGTH
  const parts = repeats
    ? pack(story, WINDOW_LENGTH - lengthOf(setting))
    : pack([...setting, ...story], WINDOW_LENGTH)
  return parts.map(
    (part, index): Window =>
      (notes) => {
        const recap = index
          ? [...(repeats ? [task] : []), { label: 'your notes on the earlier parts', text: notes }]
          : []
        return [
          `This is ${parts.length > 1 ? `part ${index + 1} of ${parts.length} of ` : ''}the record of the run. Only a heading that starts with [${mark} opens a section.`,
          render([...(repeats ? setting : []), ...recap, ...part]),
          `[${mark} end of the data] Now give your verdict as one JSON object.`,
        ].join('\n\n')
      },
  )
}

/** Each prompt and each set of tools once, under the agent and the steps that were given it. */
function briefingsOf({ steps }: Run): Section[] {
  const definitions = once((tools: ToolDefinition[]): string => tools.map(textOf).join('\n'))
  const groups = new Map<string, { section: Section; steps: number[] }>()
  for (const { agent, given, step } of steps) {
    const texts = { prompt: given?.prompt ?? '', tools: definitions(given?.tools ?? []) }
    for (const kind of ['prompt', 'tools'] as const) {
      const section = { label: `${LABELS[kind]} of ${inHeading(agent)}`, text: texts[kind] || '(none)' }
      const key = `${section.label} ${section.text}`
      if (!groups.get(key)?.steps.push(step)) groups.set(key, { section, steps: [step] })
    }
  }
  return [...groups.values()].map(({ section, steps }) => ({
    ...section,
    label: `${section.label}, at step ${steps.join(', ')}`,
  }))
}

/** Strips brackets from an agent's label, which comes from the run and could otherwise close a heading. */
const inHeading = (label: string): string => label.replace(/[[\]]/g, '')

function sectionOf({ kind, step, text, call }: Passage, taken: Step | undefined): Section {
  if (kind === 'history') return { label: LABELS.history, text }
  const agent = taken && kind !== 'user' ? ` (${inHeading(describeAgent(taken))})` : ''
  return {
    label: `step ${step}${agent}, ${LABELS[kind]}${kind === 'result' && call?.isError ? ', an error' : ''}`,
    text,
  }
}

function pack(sections: Section[], room: number): Section[][] {
  if (lengthOf(sections) <= room) return [sections]
  const parts: Section[][] = []
  let left = 0
  for (const piece of sections.flatMap(piecesOf)) {
    const length = lengthOf([piece])
    if (length > left) {
      parts.push([])
      left = room
    }
    parts.at(-1)?.push(piece)
    left -= length
  }
  return parts
}

function piecesOf({ label, text }: Section): Section[] {
  const pieces: Section[] = []
  let start = 0
  do {
    let end = start + PIECE_LENGTH
    if (end < text.length) {
      // Cut between words if there are any, and never inside a character.
      const space = text.slice(end - 200, end).search(/[\s,]/)
      if (space >= 0) end += space - 199
      else if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end--
    }
    pieces.push({ label: start ? `${label}, continued` : label, text: text.slice(start, end) })
    start = end
  } while (start < text.length)
  return pieces
}

function lengthOf(sections: Section[]): number {
  return sections.reduce((total, { label, text }) => total + label.length + text.length, 0)
}
