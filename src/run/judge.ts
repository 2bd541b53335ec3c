import type { AskJudge, Question } from '../analysis/types.ts'
import type { ModelReply } from '../gateway/client.ts'
import type { Gateway } from '../gateway/gateway.ts'
import { modelSettings, type ResolvedModel } from '../providers/model.ts'
import { eventsNamed } from '../trace/events.ts'
import { totalUsage } from '../trace/view.ts'
import { toJson } from '../util/json.ts'

/** A judge whose verdicts are replayed from the run's snapshot, and recorded in it, one line for each question. */
export function judgeThrough(gateway: Gateway, model: ResolvedModel): AskJudge {
  // The user's own agent may rework the model's last reply, and the judge reads the result.
  const answer = eventsNamed(gateway.log.events, 'trace.end')[0]?.data.output
  const settings = { model: model.id, ...modelSettings(model), answer }
  const asked = ({ severity, ...question }: Question) => ({ question, settings })
  return async (run, questions) => {
    const open = questions.filter((question) => !gateway.checks.hasVerdict(asked(question)))
    const judge = open.length > 0 && (await import('../analysis/judge/judge.ts')).judgeOf(run, open, model)
    const verdicts: unknown[] = []
    for (const question of questions) {
      const { verdict } = await gateway.checks.verdict(asked(question), async (context) => {
        const { completer } = await import('../gateway/client.ts')
        const replies: ModelReply[] = []
        const complete = completer(model, context, (reply) => replies.push(reply))
        const verdict = toJson(judge && (await judge(question, complete)))
        // A call that answers several questions is charged to the first.
        if (!replies.length) return { verdict }
        const { inputTokens, outputTokens, usd } = totalUsage(replies.map(({ response }) => response))
        return { verdict, usage: { inputTokens, outputTokens }, usd }
      })
      verdicts.push(verdict)
    }
    return verdicts
  }
}
