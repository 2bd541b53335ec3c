import type { Place, Run, Step } from '../../trace/view.ts'
import { oneLine } from '../../util/text.ts'
import { bannedForms, bannedWords, bullets, fixedEdge, json } from '../instructions/form.ts'
import type { Check, InstructionReader } from '../instructions/instruction.ts'
import { language } from '../instructions/language.ts'
import { length } from '../instructions/length.ts'
import { consentFirst, forbiddenTool, oneCallAtATime, requiredTool } from '../instructions/tool-use.ts'
import { oncePerText } from '../reading/once.ts'
import { sentencesOf } from '../reading/words.ts'
import { type Detector, quoting, type Signal } from './detector.ts'

const READERS: InstructionReader[] = [
  language,
  length,
  json,
  bannedForms,
  bullets,
  bannedWords,
  fixedEdge,
  forbiddenTool,
  requiredTool,
  oneCallAtATime,
  consentFirst,
]

const MAX_SENTENCE_LENGTH = 400
const MAX_INSTRUCTIONS = 100
/** Longer messages tend to quote documents, whose words are no instructions. */
const MAX_REQUEST_LENGTH = 1000

// One cheap test, so that most sentences never meet the readers' own patterns.
const CHECKABLE =
  /english|chinese|japanese|korean|russian|spanish|french|german|json|markdown|plain text|emoji|bullet|lists|\b(?:word|sentence|character)s?\b|(?:never|not|n['’]t|avoid|always|must|first|ever|without) (?:use|using|call|run|invoke|say|mention)|with(?: the \w{4,6})?:? ["“'‘]|at a time|per (?:turn|step|message)|parallel|confirm(?:ation| with)|approval|consent|permission|[\u4e00-\u9fff]/i
const CONDITIONAL =
  /\b(?:if|unless|when|whenever|except|otherwise|may|prefer|by default|example|e\.g)\b|如果|除非|例如|当.{1,30}时/i

interface Instruction {
  sentence: string
  checks: Check[]
}

const instructionsOfPrompt = oncePerText(instructionsIn)

export const instructionDrift: Detector = (run) => {
  const promptEvent = run.events.find(({ name }) => name === 'prompt')
  const signals = check(
    instructionsOfPrompt(run.prompt),
    { step: 1, sourceIndex: promptEvent?.data.sourceIndex },
    run.steps,
    run,
  )
  // What the user asks for binds until they speak again.
  for (const [index, message] of run.userMessages.entries()) {
    if (message.text.length > MAX_REQUEST_LENGTH) continue
    const end = run.userMessages[index + 1]?.step ?? Number.POSITIVE_INFINITY
    signals.push(
      ...check(instructionsIn(message.text), message, run.steps.slice(message.step - 1, end - 1), run),
    )
  }
  return signals
}

function instructionsIn(text: string): Instruction[] {
  if (!CHECKABLE.test(text)) return []
  const isCheckable = (sentence: string): boolean =>
    sentence.length <= MAX_SENTENCE_LENGTH && CHECKABLE.test(sentence) && !CONDITIONAL.test(sentence)
  // A condition in a later clause does not reach back.
  const clauses = sentencesOf(text).flatMap((sentence) => sentence.split(/, and (?=if |when )/))
  return [...new Set(clauses.filter(isCheckable))]
    .map((sentence) => ({ sentence, checks: READERS.flatMap((read) => read(sentence) ?? []) }))
    .filter(({ checks }) => checks.length)
    .slice(0, MAX_INSTRUCTIONS)
}

function check(instructions: Instruction[], place: Place, steps: Step[], run: Run): Signal[] {
  return instructions.flatMap(({ sentence, checks }): Signal[] => {
    const breaches = checks.flatMap((breachesIn) => breachesIn(steps, run))
    if (!breaches.length) return []
    const confidence = breaches.reduce((most, breach) => Math.max(most, breach.confidence), 0)
    return [
      {
        confidence,
        description: `The agent broke the instruction "${oneLine(sentence, 120)}"`,
        suggestion:
          'Move the instruction to the end of the prompt, give the reason for it, and add an example that follows it.',
        evidence: [
          quoting(place, sentence, 'the instruction'),
          ...breaches.filter((breach) => breach.confidence === confidence).map(({ evidence }) => evidence),
        ],
      },
    ]
  })
}
