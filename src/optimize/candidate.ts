import { distance } from 'fastest-levenshtein'
import { sum } from '../stats/basic.ts'
import type { Iteration, Prompts } from './types.ts'

/** The text of every prompt in one version. With named prompts, `prompt` is the text of the one called `name`. */
export type Candidate = Pick<Iteration, 'prompt' | 'name' | 'prompts'>

/** The name of a prompt that was given without one. */
const UNNAMED = 'prompt'

export const textsOf = ({ prompt, prompts }: Candidate): Prompts => prompts ?? { [UNNAMED]: prompt }

export const textOfPrompt = (candidate: Candidate, name: string): string => textsOf(candidate)[name] as string

/** A copy of the candidate in which the prompt called `name` has a new text. */
export function withPrompt({ prompts }: Candidate, name: string, prompt: string): Candidate {
  return prompts ? { prompt, name, prompts: { ...prompts, [name]: prompt } } : { prompt }
}

/** The names of the prompts in which two candidates differ. */
export function changedNames(a: Candidate, b: Candidate): string[] {
  return Object.keys(textsOf(a)).filter(
    (name) => textOfPrompt(a, name).trim() !== textOfPrompt(b, name).trim(),
  )
}

/** How many characters differ. */
export function diffSize(a: Candidate, b: Candidate): number {
  return sum(changedNames(a, b).map((name) => distance(textOfPrompt(a, name), textOfPrompt(b, name))))
}

/** The prompt's name, or undefined if there is only one prompt. */
export function shownName({ name, prompts = {} }: Candidate): string | undefined {
  return Object.keys(prompts).length > 1 ? name : undefined
}
