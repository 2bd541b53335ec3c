import type { Complete, CompletionRequest } from '../../providers/complete.ts'
import type { ResolvedModel } from '../../providers/model.ts'
import { isReasoningRefusal, isTooLong } from '../../providers/provider-error.ts'
import type { Run } from '../../trace/view.ts'
import { isTracegateError, messageOf, TracegateError } from '../../util/errors.ts'
import { asObject, asObjects, type JsonObject } from '../../util/json.ts'
import { oneLine } from '../../util/text.ts'
import { PATTERN_NAMES } from '../patterns.ts'
import type { Question } from '../types.ts'
import { briefFor, fieldOf } from './briefs.ts'
import { type Docket, docketOf } from './docket.ts'
import { readJsonReply } from './json-reply.ts'
import { LEAST_ROOM, roomIn, type Window, windowsOf } from './transcript.ts'
import {
  type AnalysisVerdict,
  type PatternVerdict,
  type ScorerVerdict,
  toAnalysisVerdict,
  toPatternVerdict,
  toScorerVerdict,
  unreadable,
} from './verdicts.ts'

const ATTEMPTS = 3
const MAX_TOKENS = 8000

const SCALE =
  'scores go from 0 to 100, not from 0 to 1: a flawless run gets 100, and 1 is all but the worst there is'

/** `thinkingWithheld` says that the judge refused to read the agent's thinking, and was asked again without it. */
type Verdict = (AnalysisVerdict | PatternVerdict | ScorerVerdict) & { thinkingWithheld?: true }

/** One verdict for each question. An entry is undefined if a reply to several questions did not answer that one. */
type Verdicts = (Verdict | undefined)[]

/**
 * Returns the function that answers each of `questions`. Its first use asks them all in one call.
 * A question that the reply leaves without a usable answer is then asked alone.
 */
export function judgeOf(
  run: Run,
  questions: Question[],
  model: ResolvedModel,
): (question: Question, complete: Complete) => Promise<Verdict> {
  let together: Verdicts | undefined
  let [shown, room] = [run, roomIn(model)]

  async function ask(asked: Question[], complete: Complete): Promise<Verdicts> {
    const docket = asked[0]?.kind === 'analysis' ? docketOf(shown) : undefined
    const windows = windowsOf(shown, asked[0]?.expected, docket?.remarks, room)
    try {
      const verdicts = await readThrough(windows, asked, docket, complete)
      return verdicts.map((verdict) =>
        verdict && shown !== run ? { ...verdict, thinkingWithheld: true } : verdict,
      )
    } catch (error) {
      const half = Math.min(room, Math.max(...windows.map((window) => lengthOf(window(''))))) / 2
      if (isTooLong(error) && half >= LEAST_ROOM) room = half
      else if (isReasoningRefusal(error) && shown.thinking.some(({ text }) => text))
        shown = { ...run, thinking: [], steps: run.steps.map((step) => ({ ...step, thinking: [] })) }
      else
        throw withLead(
          `The judge's call failed${shown === run ? '' : ", also without the agent's thinking"}`,
          error,
        )
      return ask(asked, complete)
    }
  }

  return async (question, complete) => {
    together ??= await ask(questions, complete)
    return (together[questions.indexOf(question)] ?? (await ask([question], complete))[0]) as Verdict
  }
}

const lengthOf = ({ shared, user }: ReturnType<Window>): number => shared.length + user.length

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

/** The judge carries notes from window to window, so its last scores cover the whole run. */
async function readThrough(
  windows: Window[],
  questions: Question[],
  docket: Docket | undefined,
  complete: Complete,
): Promise<Verdicts> {
  const brief = briefFor(questions, windows.length > 1)
  let notes = ''
  const readers = questions.map((question, index) => (reply: JsonObject) => {
    notes = String(reply.notes ?? notes)
    return verdictIn(index ? asObject(reply[fieldOf(index)]) : reply, question, docket)
  })
  let sofar: Verdicts | undefined
  for (const window of windows) {
    const request = { ...brief, ...window(notes), maxTokens: MAX_TOKENS }
    const verdicts =
      readers.length > 1
        ? await askOnce(complete, request, readers)
        : [await askUntilReadable(complete, request, readers[0] as Reader)]
    sofar = sofar?.map((earlier, index) => joined(earlier, verdicts[index])) ?? verdicts
    if (!sofar.some(Boolean)) break
  }
  return sofar ?? []
}

type Reader = (reply: JsonObject) => Verdict

async function askOnce(complete: Complete, request: CompletionRequest, readers: Reader[]): Promise<Verdicts> {
  const { text, truncated } = await complete(request)
  return readers.map((read) => {
    try {
      const verdict = readJsonReply(text, read)
      return truncated || scoresOf(verdict).some((score) => score > 0 && score <= 1) ? undefined : verdict
    } catch (error) {
      if (!isTracegateError(error)) throw error
      return undefined
    }
  })
}

async function askUntilReadable(
  complete: Complete,
  request: CompletionRequest,
  read: Reader,
): Promise<Verdict> {
  let [problem, reply, maxTokens] = ['', '', MAX_TOKENS]
  let [attempts, wasToldScale] = [ATTEMPTS, false]
  for (let attempt = 0; attempt < attempts; attempt++) {
    // The judge doesn't see earlier attempts, so repeat the scale even if the last problem was something else.
    const reminder = wasToldScale && problem !== SCALE ? ` Remember that ${SCALE}.` : ''
    const correction =
      problem &&
      `\n\nYour last reply could not be used: ${problem}.${reminder} Reply with the JSON object alone.`
    const { text, truncated, stopDetail } = await complete({
      ...request,
      user: request.user + correction,
      maxTokens,
    })
    reply = text
    // Repairing a reply that was cut off would silently lose findings.
    if (truncated) {
      problem = stopDetail ? `the provider stopped it (${stopDetail})` : 'it ran out of tokens'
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
    `The judge gave no usable verdict in ${attempts} attempts: ${problem}. Its last reply was "${oneLine(reply, 200)}". Try again, choose a stronger judge, or set judge: false.`,
  )
}

function scoresOf(verdict: Verdict): number[] {
  if ('score' in verdict) return [verdict.score]
  return 'scores' in verdict ? Object.values(verdict.scores) : []
}

function verdictIn(
  reply: JsonObject,
  { kind, name, severity = 'medium' }: Question,
  docket?: Docket,
): Verdict {
  if (kind === 'scorer') return toScorerVerdict(reply)
  if (kind === 'pattern') return toPatternVerdict(reply, { pattern: name, severity })
  const verdict = toAnalysisVerdict({ ...reply, rulings: docket?.rulingsIn(reply) })
  for (const claim of verdict.findings) {
    claim.pattern = claim.pattern.trim().toLowerCase().replace(/[ -]/g, '_')
    if (!PATTERN_NAMES.some((known) => known === claim.pattern))
      throw unreadable(`"pattern" must be one of ${PATTERN_NAMES.join(', ')}`)
  }
  return verdict
}

/** Merges the verdicts on two windows. Findings and rulings add up, and the later scores win. */
function joined(earlier: Verdict | undefined, later: Verdict | undefined): Verdict | undefined {
  if (!earlier || !later) return undefined
  const both = (field: string): JsonObject[] =>
    [earlier, later].flatMap((verdict) => asObjects(asObject(verdict)[field]))
  const lists = ['findings', 'rulings'].filter((field) => field in later)
  return { ...later, ...Object.fromEntries(lists.map((field) => [field, both(field)])) }
}
