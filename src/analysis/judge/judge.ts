import type { Complete } from '../../providers/complete.ts'
import { isReasoningRefusal } from '../../providers/provider-error.ts'
import type { JudgeQuestion } from '../../trace/events.ts'
import type { Run } from '../../trace/view.ts'
import { isTracegateError, messageOf, TracegateError } from '../../util/errors.ts'
import { oneLine } from '../../util/text.ts'
import { PATTERN_NAMES } from '../patterns.ts'
import type { Severity } from '../types.ts'
import { briefFor } from './briefs.ts'
import { readJsonReply } from './json-reply.ts'
import { windowsOf } from './transcript.ts'
import {
  type AnalysisVerdict,
  type JudgedFinding,
  type PatternVerdict,
  type ScorerVerdict,
  toAnalysisVerdict,
  toPatternVerdict,
  toScorerVerdict,
  unreadable,
  type VerdictMarks,
} from './verdicts.ts'

const ATTEMPTS = 3
const MAX_TOKENS = 8000

const SCALE =
  'scores go from 0 to 100, not from 0 to 1: a flawless run gets 100, and 1 is all but the worst there is'

type AnyVerdict = AnalysisVerdict | PatternVerdict | ScorerVerdict

/** Puts one question to the judge's model. `severity` is given to the findings of a rubric pattern. */
export async function judge(
  run: Run,
  question: JudgeQuestion,
  complete: Complete,
  severity: Severity = 'medium',
): Promise<AnyVerdict & VerdictMarks> {
  try {
    return await verdictOn(run, question, complete, severity)
  } catch (error) {
    if (!isReasoningRefusal(error) || !run.thinking.some(({ text }) => text))
      throw withLead("The judge's call failed", error)
  }
  const withoutThinking = {
    ...run,
    thinking: [],
    steps: run.steps.map((step) => ({ ...step, thinking: [] })),
  }
  try {
    return { ...(await verdictOn(withoutThinking, question, complete, severity)), thinkingWithheld: true }
  } catch (error) {
    throw withLead("The judge's call failed, also without the agent's thinking", error)
  }
}

/**
 * Prefixes a provider or config error with `lead`.
 * The agent often uses the same model and endpoint, so the error alone does not say whose call failed.
 */
function withLead(lead: string, error: unknown): unknown {
  const isOfCall = isTracegateError(error) && (error.code === 'provider' || error.code === 'config')
  return isOfCall
    ? Object.assign(new TracegateError(error.code, `${lead}: ${error.message}`), { ...error })
    : error
}

async function verdictOn(
  run: Run,
  question: JudgeQuestion,
  complete: Complete,
  severity: Severity,
): Promise<AnyVerdict> {
  /** A verdict for each window. The judge carries notes forward, so its last verdict covers the whole run. */
  async function readThrough<Verdict extends AnyVerdict>(
    read: (value: unknown) => Verdict,
  ): Promise<[Verdict, Verdict[]]> {
    const windows = windowsOf(run, question.expected)
    const { system, schema } = briefFor(question, windows.length > 1)
    const verdicts: Verdict[] = []
    let notes = ''
    for (const window of windows) {
      const verdict = await askUntilReadable(complete, { system, schema, user: window(notes) }, (value) => {
        notes = String(value.notes ?? notes)
        return read(value)
      })
      verdicts.push(verdict)
    }
    return [verdicts.at(-1) as Verdict, verdicts]
  }

  if (question.kind === 'scorer') return (await readThrough(toScorerVerdict))[0]
  if (question.kind === 'pattern') {
    const [, verdicts] = await readThrough(toPatternVerdict)
    return {
      findings: claimsOf(verdicts).map((claim) => ({ ...claim, pattern: question.name ?? '', severity })),
    }
  }
  const [last, verdicts] = await readThrough((value) => withKnownPatterns(toAnalysisVerdict(value)))
  return { ...last, findings: claimsOf(verdicts) }
}

async function askUntilReadable<Verdict extends AnyVerdict>(
  complete: Complete,
  request: Parameters<Complete>[0],
  read: Parameters<typeof readJsonReply<Verdict>>[1],
): Promise<Verdict> {
  let [problem, reply, maxTokens] = ['', '', MAX_TOKENS]
  let [attempts, wasToldScale] = [ATTEMPTS, false]
  for (let attempt = 0; attempt < attempts; attempt++) {
    // Each call stands alone, so the scale is repeated even if the last problem was another.
    const reminder = wasToldScale && problem !== SCALE ? ` Remember that ${SCALE}.` : ''
    const correction =
      problem &&
      `\n\nYour last reply could not be used: ${problem}.${reminder} Reply with the JSON object alone.`
    const { text, truncated } = await complete({ ...request, user: request.user + correction, maxTokens })
    reply = text
    // Repairing a reply that was cut off would lose findings in silence.
    if (truncated) {
      problem = 'it ran out of tokens'
      maxTokens = 2 * MAX_TOKENS
      continue
    }
    try {
      const verdict = readJsonReply(text, read)
      const scores = scoresOf(verdict)
      const hasFraction = scores.some((score) => score > 0 && score < 1)
      if (!hasFraction && (wasToldScale || !scores.includes(1))) return verdict
      // A score of 1 may really mean 1 out of 100, so asking again does not use up an attempt.
      if (!hasFraction) attempts++
      problem = SCALE
      wasToldScale = true
    } catch (error) {
      if (!isTracegateError(error)) throw error
      problem = messageOf(error)
    }
  }
  throw new TracegateError(
    'unreadable-reply',
    `The judge gave no usable verdict in ${attempts} attempts: ${problem}. Its last reply was "${oneLine(reply, 200)}". Try again, or choose a stronger judge.`,
  )
}

function scoresOf(verdict: AnyVerdict): number[] {
  if ('score' in verdict) return [verdict.score]
  return 'scores' in verdict ? Object.values(verdict.scores) : []
}

function withKnownPatterns(verdict: AnalysisVerdict): AnalysisVerdict {
  const findings = verdict.findings.map((claim): JudgedFinding => {
    const spelled = claim.pattern.trim().toLowerCase().replace(/[ -]/g, '_')
    const pattern = PATTERN_NAMES.find((name) => name === spelled)
    if (!pattern) throw unreadable(`"pattern" must be one of ${PATTERN_NAMES.join(', ')}`)
    return { ...claim, pattern }
  })
  return { ...verdict, findings }
}

function claimsOf(verdicts: PatternVerdict[]): JudgedFinding[] {
  const claims = verdicts.flatMap(({ findings }) => findings)
  return [
    ...new Map(claims.map((claim) => [`${claim.pattern} ${claim.step} ${claim.quote}`, claim])).values(),
  ]
}
