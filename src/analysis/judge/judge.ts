import type { Complete } from '../../model/complete.ts'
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
  type Claim,
  type PatternVerdict,
  type ScorerVerdict,
  toAnalysisVerdict,
  toPatternVerdict,
  toScorerVerdict,
  unreadable,
} from './verdicts.ts'

const ATTEMPTS = 3
const MAX_TOKENS = 8000

/** Puts one question to the judge's model. `severity` is a rubric pattern's. */
export async function judge(
  run: Run,
  question: JudgeQuestion,
  complete: Complete,
  severity: Severity = 'medium',
): Promise<AnalysisVerdict | PatternVerdict | ScorerVerdict> {
  /** A verdict for each window. The judge carries notes forward, so its last verdict covers the whole run. */
  async function readThrough<Verdict>(read: (value: unknown) => Verdict): Promise<[Verdict, Verdict[]]> {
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

async function askUntilReadable<Verdict>(
  complete: Complete,
  request: Parameters<Complete>[0],
  read: Parameters<typeof readJsonReply<Verdict>>[1],
): Promise<Verdict> {
  let [problem, reply, maxTokens] = ['', '', MAX_TOKENS]
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const correction =
      problem && `\n\nYour last reply could not be used: ${problem}. Reply with the JSON object alone.`
    const { text, truncated } = await complete({ ...request, user: request.user + correction, maxTokens })
    reply = text
    // Repairing a reply that was cut off would lose findings in silence.
    if (truncated) {
      problem = 'it ran out of tokens'
      maxTokens = 2 * MAX_TOKENS
      continue
    }
    try {
      return readJsonReply(text, read)
    } catch (error) {
      if (!isTracegateError(error)) throw error
      problem = messageOf(error)
    }
  }
  throw new TracegateError(
    'unreadable-reply',
    `The judge gave no usable verdict in ${ATTEMPTS} attempts: ${problem}. Its last reply was "${oneLine(reply, 200)}". Try again, or choose a stronger judge.`,
  )
}

function withKnownPatterns(verdict: AnalysisVerdict): AnalysisVerdict {
  const findings = verdict.findings.map((claim): Claim => {
    const spelled = claim.pattern.trim().toLowerCase().replace(/[ -]/g, '_')
    const pattern = PATTERN_NAMES.find((name) => name === spelled)
    if (!pattern) throw unreadable(`"pattern" must be one of ${PATTERN_NAMES.join(', ')}`)
    return { ...claim, pattern }
  })
  return { ...verdict, findings }
}

function claimsOf(verdicts: PatternVerdict[]): Claim[] {
  const claims = verdicts.flatMap(({ findings }) => findings)
  return [
    ...new Map(claims.map((claim) => [`${claim.pattern} ${claim.step} ${claim.quote}`, claim])).values(),
  ]
}
