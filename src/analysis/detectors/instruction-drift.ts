import type { Place, Run } from '../../trace/view.ts'
import { oneLine } from '../../util/text.ts'
import type { Breach } from '../instructions/instruction.ts'
import { type Instruction, type InstructionSet, readInstructions } from '../instructions/read.ts'
import { oncePerText } from '../reading/once.ts'
import { clearIf, type Detector, quoting, type Signal } from './detector.ts'

/** Each is checked against the rest of the run, so their number is bounded. */
const MAX_STANDING = 50

const readPrompt = oncePerText((text): InstructionSet => readInstructions(text, 'prompt'))
const readRequest = oncePerText((text): InstructionSet => readInstructions(text, 'user'))

export const instructionDrift: Detector = (run) => {
  const requests = run.userMessages.map((message) => ({ message, ...readRequest(message.text) }))
  /** The step from which the user asks for something else on the same topic. */
  const overriddenAt = ({ topic }: Instruction, from: number): number | undefined =>
    requests.find(({ topics }, index) => index >= from && topic && topics.has(topic))?.message.step

  const promptEvent = run.events.find(({ name }) => name === 'prompt')
  const promptPlace = { step: 1, sourceIndex: promptEvent?.data.sourceIndex }
  const signals = breachSignals(readPrompt(run.prompt).instructions, promptPlace, run, (instruction) =>
    overriddenAt(instruction, 0),
  )
  let standing = 0
  for (const [index, { message, instructions }] of requests.entries()) {
    // What the user asks for binds until they speak again, unless they say "from now on".
    const endOf = (instruction: Instruction): number | undefined =>
      instruction.isStanding && standing++ < MAX_STANDING
        ? overriddenAt(instruction, index + 1)
        : requests[index + 1]?.message.step
    signals.push(...breachSignals(instructions, message, run, endOf))
  }
  return signals
}

/** One signal for each sentence that was broken. */
function breachSignals(
  instructions: Instruction[],
  place: Place,
  run: Run,
  endOf: (instruction: Instruction) => number | undefined,
): Signal[] {
  const bySentence = new Map<string, Breach[]>()
  for (const instruction of instructions) {
    const steps = run.steps.slice(place.step - 1, (endOf(instruction) ?? Infinity) - 1)
    const breaches = instruction.check(steps, run)
    if (breaches.length)
      bySentence.set(instruction.sentence, [...(bySentence.get(instruction.sentence) ?? []), ...breaches])
  }
  return [...bySentence].map(([sentence, breaches]): Signal => {
    const isClear = breaches.some((breach) => breach.isClear)
    const surest = breaches.filter((breach) => breach.isClear === isClear).map(({ evidence }) => evidence)
    const distinct = new Map(
      surest.map((evidence) => [`${evidence.step} ${evidence.quote} ${evidence.note}`, evidence]),
    )
    return {
      features: clearIf(isClear),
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
