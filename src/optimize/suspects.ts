import { plainOf } from '../analysis/rules/instructions/plain.ts'
import { mentions, sentencesOf, termsOf, withSpacedWords } from '../analysis/rules/reading/words.ts'
import type { Wording } from '../analysis/rules/wording/wording.ts'
import type { Finding } from '../analysis/types.ts'
import { mean, sum } from '../stats/basic.ts'
import { textOf } from '../util/json.ts'
import { type AgentFailure, faultsOf } from './blame.ts'
import { literalsIn } from './placeholders.ts'
import { type PromptSentence, sentencesIn } from './prompt-sentences.ts'
import type { Prompts, TaskResult } from './types.ts'
import { wordingsOf } from './wording/languages.ts'
import type { PromptWording, Symptom } from './wording/wording.ts'

const MOST_SUSPECTS = 3
const MOST_TEXT = 20_000
/** A suspect needs this many points, and this fraction of the top suspect's points. */
const LEAST = { points: 0.3, share: 0.25 }

/** The weight of a sentence's word, by where the word appears in a failed run. */
const WORD = { flagged: 3, failure: 2, output: 1, thinking: 0.3 }
/** Discounts a word that the user or a tool supplied, since the agent may not have got it from the prompt. */
const SUPPLIED = 0.3
/** Discounts a sentence that the agent disobeyed, since that sentence did not cause the failure. */
const DISOBEYED = 0.3
const POINTS = { tool: 2, cue: 1.5, absolute: 0.3 }
/** A sentence with more terms than this is likelier to hold a cue by chance. */
const SHORT_SENTENCE = 7
/** The symptom to assume, at reduced weight, if none was found: a wrong answer may still have been made up. */
const UNEXPLAINED = { symptoms: ['hallucination'], share: 0.5 }
/** Discounts "You are a…", which is seldom at fault and shares words with everything. */
const ROLE = 0.3

/** Matches the failure message of `toRecoverFrom`. */
const NO_RECOVERY = /^Expected the agent to recover from/m

/** Scripts that the rules do not split into words, from Armenian to Khmer. */
const OTHER_SCRIPTS = /[\u0530-\u1dff]+/g
const WORD_STEM_LENGTH = 5
const SEGMENTER = new Intl.Segmenter(undefined, { granularity: 'word' })

export interface RankedSentence extends PromptSentence {
  reason: string
}

/** The sentences of one prompt that are likeliest to have caused the worst results, likeliest first. */
export function suspectsIn(prompts: Prompts, name: string, results: TaskResult[]): RankedSentence[] {
  const faults = faultsOf(prompts, name, results)
  const { rules, own } = wordingsOf(prompts[name] as string)
  const broken = brokenInstructions(faults)
  const sentences = sentencesIn(prompts[name] as string).map((sentence) => ({
    sentence,
    terms: [...termsIn(literalsIn(sentence.text).join(' '), rules)],
  }))
  const spread = new Map<string, number>()
  for (const term of sentences.flatMap(({ terms }) => terms)) spread.set(term, (spread.get(term) ?? 0) + 1)
  const weights = faults.map((fault) => wordWeights(fault, rules))
  const symptoms = symptomsOf(faults)

  const ranked = sentences
    // A broken instruction is never a suspect: removing it would hide the finding, and leave the behaviour.
    .filter(({ sentence }) => !broken.some((instruction) => isSameSentence(sentence.text, instruction)))
    .map(({ sentence, terms }) => {
      const plain = rules ? plainOf(sentence.text, rules).words : ''
      const forbids = rules && /\bnot\b/.test(plain)
      const shared = mean(
        weights.map((weigh) => sum(terms.map((term) => weigh(term, forbids) / (spread.get(term) as number)))),
      )
      const missed = faults.map((fault) => missedCalls(sentence.text, fault))
      // How often the sentence asks for a call that a check objects to, or forbids one that a check expects.
      const tool = mean(missed.map((own) => Number(own.includes(Boolean(forbids)))))
      const sidesWithCheck = !forbids && !/\bonly\b/.test(plain) && missed.every((own) => own.includes(true))
      const words =
        (shared / Math.sqrt(terms.length || 1)) * (sidesWithCheck ? DISOBEYED : 1) + tool * POINTS.tool
      const symptom = (symptoms.length ? symptoms : UNEXPLAINED.symptoms).find(
        (found) => own && rules && hasCue(sentence.text, found, own, rules),
      )
      const brevity = Math.min(1, SHORT_SENTENCE / terms.length)
      const cue = symptom ? POINTS.cue * brevity * (symptoms.length ? 1 : UNEXPLAINED.share) : 0
      const isAbsolute = /\b(?:always|must|only)\b/.test(plain) && faults.some(({ trace }) => trace)
      const points =
        (words + cue + (isAbsolute ? POINTS.absolute : 0)) *
        (/^(?:you are|act as|the 是)/.test(plain) ? ROLE : 1)
      return { ...sentence, points, reason: reasonFor(words, cue > words ? symptom : undefined) }
    })
    .sort((a, b) => b.points - a.points)
  const least = Math.max(LEAST.points, (ranked[0]?.points ?? 0) * LEAST.share)
  return ranked.filter(({ points }) => points >= least).slice(0, MOST_SUSPECTS)
}

/** What went wrong, commonest first. */
export function symptomsOf(faults: AgentFailure[]): string[] {
  const all = faults.flatMap(({ failure, findings, steps, trace }) => {
    const hadTools = steps.some(({ given }) => (given?.tools ?? trace?.tools)?.length)
    const isIdle = hadTools && steps.every(({ toolCalls }) => !toolCalls.length)
    const gaveUp = NO_RECOVERY.test(failure) && steps.flatMap(({ toolCalls }) => toolCalls).at(-1)?.isError
    const patterns = [...findings.map(({ pattern }) => pattern), ...(gaveUp ? ['goal_abandonment'] : [])]
    return [...new Set(patterns), ...(isIdle ? ['no_calls'] : [])]
  })
  const count = (symptom: string): number => all.filter((other) => other === symptom).length
  return [...new Set(all)].sort((a, b) => count(b) - count(a))
}

/** The descriptions and quotes of `instruction_drift` findings, which contain the broken instructions. */
export function brokenInstructions(faults: AgentFailure[]): string[] {
  return faults
    .flatMap(({ findings }) => findings.filter(({ pattern }) => pattern === 'instruction_drift'))
    .flatMap(({ evidence, description }) => [description, ...evidence.map(({ quote }) => quote)])
}

export function isSameSentence(sentence: string, quote: string): boolean {
  const [a, b] = [sentence, quote].map((text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')) as [
    string,
    string,
  ]
  return b.includes(a) || (b.length * 2 >= a.length && a.includes(b))
}

/**
 * For each tool that both the sentence and the failed check name:
 * true if the check wanted a call that was not made.
 */
function missedCalls(sentence: string, { failure, trace }: AgentFailure): boolean[] {
  const [expectation = ''] = failure.split('\n')
  // `toRecoverFrom` does not object to the call that failed. It wants a further call, so count none as made.
  const calls = NO_RECOVERY.test(expectation) ? [] : (trace?.toolCalls ?? [])
  return (trace?.tools ?? [])
    .filter(({ name }) => mentions(expectation, name) && mentions(sentence, name))
    .map(({ name }) => !calls.some((call) => call.name === name))
}

function reasonFor(words: number, symptom: string | undefined): string {
  if (symptom) return `it invites ${symptom === 'no_calls' ? 'an answer without a call' : symptom}`
  return words ? 'its words turn up in what went wrong' : 'it allows no exception'
}

function wordWeights(
  { failure, trace, steps, findings }: AgentFailure,
  rules: Wording | undefined,
): (term: string, forbids: boolean | undefined) => number {
  const termsOfAll = (texts: string[]): Set<string> => termsIn(texts.join('\n'), rules)
  const calls = steps.flatMap(({ toolCalls }) => toolCalls)
  const said = [
    ...steps.map(({ text }) => text),
    ...calls.map(({ name, input }) => `${name} ${textOf(input)}`),
  ]
  const output = termsOfAll(said)
  const flagged = termsOfAll(findings.flatMap((finding) => flaggedSentences(finding, said)))
  const thinking = termsOfAll(steps.flatMap((step) => step.thinking.map(({ text }) => text)))
  const supplied = termsOfAll([
    ...(trace?.userMessages ?? []).map(({ text }) => text),
    ...calls.map(({ name, outputText }) =>
      failure.split('\n', 1)[0]?.includes(name) ? '' : `${name} ${outputText}`,
    ),
  ])
  // Use only the first paragraph of a failure. The rest repeats the trace and gives advice.
  const failed = termsOfAll([trace ? (failure.split('\n\n')[0] as string) : failure])

  return (term, forbids) => {
    const weight = Math.max(
      WORD.flagged * Number(flagged.has(term)),
      WORD.failure * Number(failed.has(term)),
      WORD.output * Number(output.has(term)),
      WORD.thinking * Number(thinking.has(term)),
    )
    const isDisobeyed = trace && forbids === (output.has(term) || flagged.has(term))
    return weight * (supplied.has(term) ? SUPPLIED : 1) * (isDisobeyed ? DISOBEYED : 1)
  }
}

/** The agent's sentences that contain the fault. A finding's last piece of evidence is the fault. */
function flaggedSentences({ evidence }: Finding, said: string[]): string[] {
  const quote = evidence.at(-1)?.quote
  if (!quote) return []
  const around = said
    .flatMap((text) => sentencesOf(text.slice(0, MOST_TEXT)))
    .filter((text) => text.includes(quote))
  return [quote, ...around]
}

function termsIn(whole: string, rules: Wording | undefined): Set<string> {
  const text = withSpacedWords(whole.slice(0, MOST_TEXT))
  const others = (text.match(OTHER_SCRIPTS) ?? [])
    .flatMap((run) => [...SEGMENTER.segment(run)])
    .filter(({ segment }) => segment.length > 2)
    .map(({ segment }) => segment.slice(0, WORD_STEM_LENGTH))
  return new Set([...termsOf(text, rules), ...others])
}

/**
 * Whether a sentence has a cue for `symptom`.
 * Clauses are read separately, since the "not" in "If it is not there, guess" forbids nothing.
 */
function hasCue(
  sentence: string,
  symptom: string,
  { asks, forbids }: PromptWording,
  rules: Wording,
): boolean {
  const clauses = sentence
    .toLowerCase()
    .replaceAll('’', "'")
    .split(/[,;:，；：]/)
  return clauses.some((clause) => {
    const cues = (/\bnot\b/.test(plainOf(clause, rules).words) ? forbids : asks)[symptom as Symptom]
    return cues?.split(', ').some((cue) => new RegExp(`(?<![a-zß-ÿ])${cue}`).test(clause))
  })
}
