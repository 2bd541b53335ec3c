import { mentions } from '../analysis/rules/reading/words.ts'
import type { Finding, Trace } from '../analysis/types.ts'
import { sum } from '../stats/basic.ts'
import type { Step } from '../trace/view.ts'
import { textOf, toJson } from '../util/json.ts'
import { literalsIn } from './placeholders.ts'
import { worstOf } from './results.ts'
import type { Prompts, TaskResult } from './types.ts'

const MOST_RESULTS = 5
const MOST_FAILURE_LENGTH = 2000
/** A step counts as using a prompt if its request holds at least this share of the prompt's fixed text. */
const LEAST_MATCH = 0.5
const BLAME = { finding: 4, namedInFailure: 2, lastReply: 1, ran: 0.5 }

/** What the agent of one prompt did in a run that went wrong. */
export interface AgentFailure {
  /** The message of the failed check. If there is none, the feedback. */
  failure: string
  trace?: Trace
  /** The steps that were given the prompt. */
  steps: Step[]
  /** The findings at those steps. */
  findings: Finding[]
}

/** What the agent with the prompt `name` did in each of the worst results. */
export function faultsOf(prompts: Prompts, name: string, results: TaskResult[]): AgentFailure[] {
  const isAlone = Object.keys(prompts).length === 1
  return worstOf(results, MOST_RESULTS).map(({ failure: message, feedback, passed, traces = [] }) => {
    const failure = (message ?? (passed && traces.length ? '' : textOf(toJson(feedback ?? '')))).slice(
      0,
      MOST_FAILURE_LENGTH,
    )
    const [trace] = traces.toSorted((a, b) => a.analysis.score - b.analysis.score)
    if (!trace) return { failure, steps: [], findings: [] }
    const steps = trace.steps.filter((step) => isAlone || promptsGiven(step, trace, prompts).includes(name))
    const findings = trace.analysis.findings.filter(({ evidence }) => {
      const at = evidence.at(-1)?.step ?? trace.steps.length
      return isAlone || steps.some(({ step }) => step === at)
    })
    return { failure, trace, steps, findings }
  })
}

/** The prompts that may be at fault, most likely first. A prompt that the worst runs did not use is left out. */
export function blamedPrompts(prompts: Prompts, results: TaskResult[]): { name: string; blame: number }[] {
  const all = Object.keys(prompts).map((name) => ({
    name,
    blame: sum(faultsOf(prompts, name, results).map((fault) => blameFor(name, fault))),
  }))
  const blamed = all.filter(({ blame }) => blame).sort((a, b) => b.blame - a.blame)
  return blamed.length ? blamed : all.map(({ name }) => ({ name, blame: BLAME.ran }))
}

function blameFor(name: string, { failure, trace, steps, findings }: AgentFailure): number {
  if (!trace) return BLAME.ran + BLAME.namedInFailure * Number(mentions(failure, name))
  if (!steps.length) return 0
  // Only the first line is used, since the later ones list every call that was made.
  const [expectation = ''] = failure.split('\n')
  const tools = steps.flatMap(({ given }) => given?.tools ?? trace.tools ?? [])
  return (
    BLAME.ran +
    BLAME.finding * Number(findings.length > 0) +
    BLAME.namedInFailure * Number(tools.some((tool) => mentions(expectation, tool.name))) +
    BLAME.lastReply * Number(steps.includes(trace.steps.findLast(({ aside }) => !aside) as Step))
  )
}

/** The prompts that best match a step's request. Placeholders are ignored. */
function promptsGiven({ given, userMessages }: Step, trace: Trace, prompts: Prompts): string[] {
  const messages = (given?.messages ?? userMessages).map(({ text }) => text)
  const request = squeezed([given?.prompt ?? trace.prompt, ...messages].join('\n'))
  const matches = Object.entries(prompts).map(([name, text]) => {
    const parts = literalsIn(text).join('\n').split('\n').map(squeezed).filter(Boolean)
    const found = parts.filter((part) => request.includes(part))
    return { name, found, share: found.join('').length / (parts.join('').length || 1) }
  })
  const best = Math.max(LEAST_MATCH, ...matches.map(({ share }) => share))
  const fullest = matches.filter(({ share }) => share === best)
  // If one matching prompt is contained in another, only the longer one counts.
  const isWithin = (a: string[], b: string[]): boolean =>
    a.join('').length < b.join('').length && a.every((part) => b.some((other) => other.includes(part)))
  return fullest.filter((a) => !fullest.some((b) => isWithin(a.found, b.found))).map(({ name }) => name)
}

const squeezed = (text: string): string => text.replace(/\s+/g, ' ').trim()
