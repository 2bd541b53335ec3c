import { oneLine } from '../../trace/text.ts'
import type { Place, Run, Step } from '../../trace/view.ts'
import { FORM_CHECKS } from '../instructions/form.ts'
import { TOOL_CHECKS } from '../instructions/tool-use.ts'
import { oncePerText } from '../reading/once.ts'
import { sentencesOf } from '../reading/words.ts'
import { type Detector, quoting, type Signal } from './detector.ts'

const MAX_SENTENCE_LENGTH = 400
const MAX_INSTRUCTIONS = 100
/** Longer messages tend to quote documents, whose words are no instructions. */
const MAX_REQUEST_LENGTH = 1000

// One cheap test, so that most sentences never meet the checks' own patterns.
const CHECKABLE =
  /english|chinese|japanese|korean|russian|spanish|french|german|json|markdown|plain text|emoji|bullet|lists|\b(?:word|sentence|character)s?\b|(?:never|not|n['’]t|avoid|always|must|first|ever|without) (?:use|using|call|run|invoke|say|mention)|with(?: the \w{4,6})?:? ["“'‘]|at a time|per (?:turn|step|message)|parallel|confirm|approval|consent|permission|[\u4e00-\u9fff]/i
const CONDITIONAL =
  /\b(?:if|unless|when|whenever|except|otherwise|may|prefer|by default|example|e\.g)\b|如果|除非|例如|当.{1,30}时/i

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

function instructionsIn(text: string): string[] {
  if (!CHECKABLE.test(text)) return []
  const isCheckable = (sentence: string): boolean =>
    sentence.length <= MAX_SENTENCE_LENGTH && CHECKABLE.test(sentence) && !CONDITIONAL.test(sentence)
  // A condition in a later clause does not reach back.
  const clauses = sentencesOf(text).flatMap((sentence) => sentence.split(/, and (?=if |when )/))
  return [...new Set(clauses.filter(isCheckable))].slice(0, MAX_INSTRUCTIONS)
}

function check(instructions: string[], place: Place, steps: Step[], run: Run): Signal[] {
  return instructions.flatMap((sentence): Signal[] => {
    const breaches = [...FORM_CHECKS, ...TOOL_CHECKS].flatMap((breachesOf) =>
      breachesOf(sentence, steps, run),
    )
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
