import { oneLine } from '../util/text.ts'
import { type AgentFailure, faultsOf } from './blame.ts'
import { MOST_EDITS } from './plan.ts'
import { mayHoldPlaceholder, sentencesIn, withSentence } from './prompt-sentences.ts'
import { brokenInstructions, isSameSentence, type RankedSentence, symptomsOf } from './suspects.ts'
import type { Change, Prompts, TaskResult } from './types.ts'
import { english } from './wording/en.ts'
import { wordingsOf } from './wording/languages.ts'

const MOST_ADVICE = 2
const TELL = /^Tell the agent to (?!avoid \S+\.$)(.)/
/** Words that mean the agent in a suggestion, and would mean something else in a prompt addressed to it. */
const THIRD_PERSON = /\b(?:it|its|itself|the agent)\b/

/** A new text for a prompt, made without a model. */
export interface SmallEdit {
  /** As in "without line 3". */
  description: string
  prompt: string
  changes: Change[]
}

interface Advice {
  text: string
  description: string
  reason: string
}

/** The edits to try, in order: remove the first suspect, add advice, do both, then remove each other suspect. */
export function smallEdits(
  prompts: Prompts,
  name: string,
  results: TaskResult[],
  suspects: RankedSentence[],
): SmallEdit[] {
  const prompt = prompts[name] as string
  const advice = adviceFor(prompt, faultsOf(prompts, name, results))
  const [first, ...others] = suspects.flatMap(({ text, place, reason, without }): SmallEdit[] => {
    const shorter = without()
    const changes = [{ change: `Removed "${oneLine(text, 200)}"`, reason }]
    return shorter === undefined ? [] : [{ description: `without ${place}`, prompt: shorter, changes }]
  })

  const withAdvice = (edit: SmallEdit): SmallEdit | undefined => {
    const longer = advice.length && withSentence(edit.prompt, advice.map(({ text }) => text).join(' '))
    if (!longer) return undefined
    const added = `with ${advice.map(({ description }) => description).join(' and ')}`
    return {
      description: edit.description ? `${edit.description} and ${added}` : added,
      prompt: longer,
      changes: [
        ...edit.changes,
        ...advice.map(({ text, reason }) => ({ change: `Added "${text}"`, reason })),
      ],
    }
  }
  return [first, withAdvice({ description: '', prompt, changes: [] }), first && withAdvice(first), ...others]
    .filter((edit) => edit !== undefined)
    .slice(0, MOST_EDITS)
}

/**
 * Advice for the symptoms that the runs showed.
 * Only in the prompt's language, since a sentence in another can change the language of the replies.
 */
function adviceFor(prompt: string, faults: AgentFailure[]): Advice[] {
  const { own } = wordingsOf(prompt)
  return symptomsOf(faults)
    .flatMap((symptom): Advice[] => {
      if (symptom === 'instruction_drift') return repeatedInstruction(prompt, faults)
      const text =
        own && Object.hasOwn(own.advice, symptom)
          ? own.advice[symptom as keyof typeof own.advice]
          : own === english && ownSuggestion(symptom, faults)
      if (!text || prompt.includes(text)) return []
      return symptom === 'no_calls'
        ? [{ text, description: 'advice to use the tools', reason: 'the agent called no tool' }]
        : [{ text, description: `the advice for ${symptom}`, reason: `the runs showed ${symptom}` }]
    })
    .slice(0, MOST_ADVICE)
}

function repeatedInstruction(prompt: string, faults: AgentFailure[]): Advice[] {
  const broken = brokenInstructions(faults)
  return sentencesIn(prompt)
    .slice(0, -1)
    .filter(({ text }) => !mayHoldPlaceholder(text) && broken.some((quote) => isSameSentence(text, quote)))
    .slice(0, 1)
    .map(({ text, place }) => ({
      text,
      description: `${place} repeated at the end`,
      reason: 'the agent broke this instruction',
    }))
}

/** A custom pattern's suggestion as an instruction, if it starts with "Tell the agent to". */
function ownSuggestion(name: string, faults: AgentFailure[]): string | undefined {
  const { suggestion = '' } =
    faults.flatMap(({ findings }) => findings).find(({ pattern }) => pattern === name) ?? {}
  const order = suggestion.replace(TELL, (_, first: string) => first.toUpperCase())
  return order === suggestion || THIRD_PERSON.test(order) ? undefined : order
}
