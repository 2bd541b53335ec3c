import type { ResolvedModel } from '../../providers/model.ts'
import { contextWindowOf } from '../../providers/price-list.ts'
import { hasSeveralAgents } from '../../trace/agents/links.ts'
import type { ToolDefinition } from '../../trace/events.ts'
import type { Run, Step } from '../../trace/view.ts'
import { digest } from '../../util/digest.ts'
import { type Json, textOf } from '../../util/json.ts'
import { once } from '../../util/once.ts'
import { describeAgent } from '../conversations/describe.ts'
import { type Passage, passagesOf } from '../passages.ts'
import type { Remark } from './docket.ts'

/** How many characters of a run go into one call when the model's context is unknown. */
const USUAL_ROOM = 100_000
export const LEAST_ROOM = 8000
/** Tokens reserved for the judge's instructions, the rules' remarks and the reply. */
const RESERVED_TOKENS = 8000
/** Lower than for English prose, because a trace is mostly JSON. */
const CHARACTERS_PER_TOKEN = 2.5

export function roomIn(model: ResolvedModel): number {
  const tokens = contextWindowOf(model)
  return tokens ? Math.max(LEAST_ROOM, (tokens - RESERVED_TOKENS) * CHARACTERS_PER_TOKEN) : USUAL_ROOM
}

interface Section {
  label: string
  text: string
  step?: number
}

/** Builds the judge's message for one part of a run. `shared` is the same for every task, so it can be cached. */
export type Window = (notes: string) => { shared: string; user: string }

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

/** Formats a run for the judge, split into windows of `room` characters. Nothing is left out. */
export function windowsOf(
  run: Run,
  expected: Json | undefined,
  remarks: Remark[] = [],
  room = USUAL_ROOM,
): Window[] {
  const isShared = hasSeveralAgents(run.steps)
  const setting: Section[] = (
    isShared
      ? [{ label: 'about this run', text: SEVERAL_AGENTS }, ...briefingsOf(run)]
      : [
          { label: LABELS.prompt, text: run.prompt },
          { label: LABELS.tools, text: run.tools?.map(textOf).join('\n') ?? '' },
        ]
  ).filter(({ text }) => text)
  const about: Section[] = [
    { label: 'about the images', text: hasImages(run) ? IMAGES : '' },
    { label: 'missing from this record', text: run.unread?.[0]?.what ?? '' },
    { label: 'expected result, which the agent did not see', text: textOf(expected) },
  ].filter(({ text }) => text)
  const story: Section[] = [
    ...passagesOf(run)
      .filter(({ kind }) => kind !== 'prompt' && kind !== 'tools')
      .map((passage) => sectionOf(passage, run.steps[passage.step - 1], isShared)),
    { label: 'how the run ended', text: run.status },
  ]
  const task: Section = { label: 'the task, repeated', text: run.input }
  const fixed = lengthOf([...setting, ...about])
  const repeats = fixed + lengthOf(story) <= room || fixed + lengthOf([task]) <= room / 2
  const parts = repeats ? pack(story, room - fixed) : pack([...setting, ...about, ...story], room)
  const opening = repeats ? setting : []

  // Headings are marked with a digest of the text, so the text cannot forge one. The opening (prompt and tools) has a
  // separate mark, which keeps it identical across tasks and so cacheable.
  const markOf = (sections: Section[]): string => digest(sections.map(({ text }) => text).join(''), 12)
  const [first, mark] = [markOf(opening), markOf([...setting, ...about, ...story, ...remarks])]
  const render = (sections: Section[], by: string): string[] =>
    sections.map(({ label, text }) => `[${by} ${label}]\n${text}`)
  const shared = [
    `This is the record of a run. Only a heading that starts with [${first} opens a section.`,
    ...render(opening, first),
    `[${first} the last heading with this mark]\n`,
  ].join('\n\n')

  const places = remarks.map(({ at }) =>
    parts.findLast((part) =>
      part.some(({ step, text }) => at && step === at.step && text.includes(at.quote)),
    ),
  )
  return parts.map((part, index): Window => {
    const here = remarks.filter((_, remark) => (places[remark] ?? parts.at(-1)) === part)
    const lists = [...new Set(here.map(({ label }) => label))].map((label) => ({
      label,
      text: here.flatMap((remark) => (remark.label === label ? remark.text : [])).join('\n'),
    }))
    return (notes) => {
      const recap = index
        ? [...(repeats ? [task] : []), { label: 'your notes on the earlier parts', text: notes }]
        : []
      const user = [
        `From here to the end, only a heading that starts with [${mark} opens a section.${parts.length > 1 ? ` This is part ${index + 1} of ${parts.length}.` : ''}`,
        ...render([...(repeats ? about : []), ...recap, ...part, ...lists], mark),
        `[${mark} end of the data] Now give your verdict as one JSON object.`,
      ]
      return { shared, user: user.join('\n\n') }
    }
  })
}

/** Lists each distinct prompt and set of tools once, labelled with the agent and the steps that got it. */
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

function sectionOf({ kind, step, text, call }: Passage, taken: Step | undefined, isShared: boolean): Section {
  if (kind === 'history') return { label: LABELS.history, text }
  const agent = isShared && taken && kind !== 'user' ? ` (${inHeading(describeAgent(taken))})` : ''
  const together =
    kind === 'call' && !call?.server ? (taken?.toolCalls.filter(({ server }) => !server).length ?? 0) : 0
  const label = [
    `step ${step}${agent}`,
    LABELS[kind],
    together > 1 && `one of ${together} made side by side, before any of their results`,
    kind === 'result' && call?.isError && 'an error',
  ]
  return { label: label.filter(Boolean).join(', '), text, step }
}

function pack(sections: Section[], room: number): Section[][] {
  if (lengthOf(sections) <= room) return [sections]
  const parts: Section[][] = []
  let left = 0
  for (const piece of sections.flatMap((section) => piecesOf(section, Math.floor(room / 5)))) {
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

function piecesOf({ label, text, step }: Section, length: number): Section[] {
  const pieces: Section[] = []
  let start = 0
  do {
    let end = start + length
    if (end < text.length) {
      // Cut between words if there are any, and never inside a character.
      const space = text.slice(end - 200, end).search(/[\s,]/)
      if (space >= 0) end += space - 199
      else if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end--
    }
    pieces.push({ label: start ? `${label}, continued` : label, text: text.slice(start, end), step })
    start = end
  } while (start < text.length)
  return pieces
}

function lengthOf(sections: Section[]): number {
  return sections.reduce((total, { label, text }) => total + label.length + text.length, 0)
}
