import type { Place, Step } from '../../../trace/view.ts'
import { addTo } from '../../../util/group-by.ts'
import { oncePerText } from '../../../util/once.ts'
import { oneLine } from '../../../util/text.ts'
import { type Conversation, givenAt } from '../../conversations/conversation.ts'
import { type Instruction, type InstructionSet, readInstructions } from '../instructions/read.ts'
import type { Breach } from '../instructions/replies.ts'
import { type Detector, quoting, type Signal } from './detector.ts'

/** A cap on the user's "from now on" instructions, as each is checked against all the rest of the run. */
const MAX_STANDING = 50

const readPrompt = oncePerText((text): InstructionSet => readInstructions(text, 'prompt'))
const readRequest = oncePerText((text): InstructionSet => readInstructions(text, 'user'))

export const instructionDrift: Detector = (run) => {
  const earlier = (run.history ?? []).flatMap(({ role, text }) => (role === 'user' ? { text, step: 1 } : []))
  const requests = [...earlier, ...run.userMessages].map((message) => ({
    message,
    ...readRequest(message.text),
  }))
  /** The step at which a user's instruction on the same topic overrides this one. */
  const overriddenAt = ({ topic }: Instruction, from: number): number | undefined =>
    requests.find(({ topics }, index) => index >= from && topic && topics.has(topic))?.message.step

  const sourceIndex = run.events.find(({ name }) => name === 'prompt')?.data.sourceIndex
  const signals = promptedIn(run).flatMap(({ instructions, steps }) => {
    const step = steps[0]?.step ?? 1
    return breachSignals(instructions, { step, sourceIndex }, givenAt(run, step), (instruction) => {
      const end = overriddenAt(instruction, 0)
      return end ? steps.filter(({ step }) => step < end) : steps
    })
  })
  let standing = 0
  for (const [index, { message, instructions }] of requests.entries()) {
    // A user's instruction applies until their next message, unless it says "from now on".
    const endOf = (instruction: Instruction): number | undefined =>
      instruction.isStanding && standing++ < MAX_STANDING
        ? overriddenAt(instruction, index + 1)
        : requests[index + 1]?.message.step
    const stepsOf = (instruction: Instruction): Step[] =>
      run.steps.slice(message.step - 1, (endOf(instruction) ?? Infinity) - 1)
    const meant = instructions.filter(({ sentence }) => !run.overheard?.includes(sentence))
    signals.push(...breachSignals(meant, message, run, stepsOf))
  }
  return signals
}

/** Each instruction in a prompt, with the steps that were given that prompt. */
function promptedIn({ prompt, steps }: Conversation): { instructions: Instruction[]; steps: Step[] }[] {
  if (!steps[0]?.given) return [{ instructions: readPrompt(prompt).instructions, steps }]
  const bySentence = new Map<string, { instructions: Instruction[]; steps: Step[] }>()
  for (const step of steps) {
    for (const instruction of readPrompt(step.given?.prompt ?? '').instructions) {
      const key = `${step.agent} ${instruction.sentence}`
      const prompted = bySentence.get(key) ?? { instructions: [], steps: [] }
      bySentence.set(key, prompted)
      if (prompted.steps.at(-1) !== step) prompted.steps.push(step)
      if (prompted.steps.length === 1) prompted.instructions.push(instruction)
    }
  }
  return [...bySentence.values()]
}

/** One signal for each sentence that was broken. */
function breachSignals(
  instructions: Instruction[],
  place: Place,
  run: Conversation,
  stepsOf: (instruction: Instruction) => Step[],
): Signal[] {
  const bySentence = new Map<string, Breach[]>()
  for (const instruction of instructions)
    for (const breach of instruction.check(stepsOf(instruction), run))
      addTo(bySentence, instruction.sentence, breach)
  return [...bySentence].map(([sentence, breaches]): Signal => {
    const { kind } = (breaches.find((breach) => breach.kind !== 'lead') ?? breaches[0]) as Breach
    const surest = breaches.filter((breach) => breach.kind === kind).map(({ evidence }) => evidence)
    const distinct = new Map(
      surest.map((evidence) => [`${evidence.step} ${evidence.quote} ${evidence.note}`, evidence]),
    )
    return {
      kind,
      description: `The agent broke the instruction "${oneLine(sentence, 120)}"`,
      suggestion:
        'Move the instruction to the end of the prompt, give the reason for it, and add an example that follows it.',
      evidence: [
        quoting(place, sentence, 'the instruction'),
        ...[...distinct.values()].sort((a, b) => a.step - b.step),
      ],
    }
  })
}
