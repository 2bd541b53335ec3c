import type { AskJudge } from '../analysis/types.ts'
import type { Turn } from '../gateway/client.ts'
import type { Comparer } from '../gateway/compare.ts'
import { StaleError } from '../gateway/difference.ts'
import type { CallContext } from '../gateway/meter.ts'
import { modelSettings, type ResolvedModel } from '../providers/model.ts'
import { eventsNamed, type JudgeQuestion, type TraceEvent } from '../trace/events.ts'
import type { Redactor } from '../trace/redact.ts'
import { type Run, totalUsage } from '../trace/view.ts'
import { TracegateError } from '../util/errors.ts'
import { toJson } from '../util/json.ts'
import type { Mode } from './mode.ts'

export interface VerdictOptions {
  run: Run
  /** The snapshot's events, if the run was replayed. */
  recorded: TraceEvent[]
  model: ResolvedModel
  mode: Mode
  comparer: Comparer
  redactor: Redactor
  /** Called before the judge's model is. */
  calls: () => Promise<CallContext>
}

/** Answers the judge's questions from a snapshot where it can, and from the model where the mode allows. */
export function verdictBook(options: VerdictOptions): { ask: AskJudge; used: TraceEvent<'judge'>[] } {
  const { run, model, mode, comparer, redactor } = options
  const stored = eventsNamed(options.recorded, 'judge')
  const used: TraceEvent<'judge'>[] = []
  // The user's own agent may rework the model's last reply, and the judge reads the result.
  const answer = eventsNamed(run.events, 'trace.end')[0]?.data.output
  const settings = redactor.value({ model: model.id, ...modelSettings(model), answer })

  function recall(question: JudgeQuestion): TraceEvent<'judge'> | undefined {
    const event = stored.find(
      ({ data }) => data.question.kind === question.kind && data.question.name === question.name,
    )
    if (!event && mode === 'replay')
      throw new TracegateError('missing', "The judge's verdict in the recording")
    if (!event) return undefined
    const [before, after] = [
      { ...event.data.question, ...event.data.settings },
      { ...question, ...settings },
    ]
    if (comparer.same(before, after)) return event
    if (mode === 'update') return undefined
    throw new StaleError({
      summary: 'the judge, a rubric or the expected answer changed',
      before: comparer.view(before),
      after: comparer.view(after),
      hint: 'Only the judge will be called again.',
    })
  }

  const ask: AskJudge = async <Verdict>(asked: JudgeQuestion, work: Parameters<AskJudge>[1]) => {
    const question = redactor.value(asked)
    let event = recall(question)
    if (!event) {
      const { completer } = await import('../gateway/client.ts')
      const turns: Turn[] = []
      const complete = completer(model, await options.calls(), (turn) => turns.push(turn))
      const verdict = redactor.value(toJson(await work(complete)))
      const { inputTokens, outputTokens, usd } = totalUsage(turns.map(({ response }) => response))
      const data = { question, settings, verdict, usage: { inputTokens, outputTokens }, usd }
      event = { name: 'judge', ts: run.events.at(-1)?.ts ?? 0, data }
    }
    used.push(event)
    return event.data.verdict as Verdict
  }
  return { ask, used }
}
