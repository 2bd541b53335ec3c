import type { AskJudge } from '../analysis/types.ts'
import type { ModelReply } from '../gateway/client.ts'
import type { Gateway } from '../gateway/gateway.ts'
import { modelSettings, type ResolvedModel } from '../providers/model.ts'
import { eventsNamed, type JudgeQuestion } from '../trace/events.ts'
import { totalUsage } from '../trace/view.ts'
import { toJson } from '../util/json.ts'

/** A judge whose verdicts are replayed from the run's snapshot, and recorded in it. */
export function judgeThrough(gateway: Gateway, model: ResolvedModel): AskJudge {
  // The user's own agent may rework the model's last reply, and the judge reads the result.
  const answer = eventsNamed(gateway.log.events, 'trace.end')[0]?.data.output
  const settings = { model: model.id, ...modelSettings(model), answer }
  return async <Verdict>(question: JudgeQuestion, work: Parameters<AskJudge>[1]) => {
    const { verdict } = await gateway.verdict({ question, settings }, async (context) => {
      const { completer } = await import('../gateway/client.ts')
      const replies: ModelReply[] = []
      const verdict = toJson(await work(completer(model, context, (reply) => replies.push(reply))))
      const { inputTokens, outputTokens, usd } = totalUsage(replies.map(({ response }) => response))
      return { verdict, usage: { inputTokens, outputTokens }, usd }
    })
    return verdict as Verdict
  }
}
