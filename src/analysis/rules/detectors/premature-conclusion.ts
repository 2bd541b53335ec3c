import type { Run, Step } from '../../../trace/view.ts'
import { finalReply, hasTools, inputText, leavesOf, outputOf, type ReplyWithCalls } from '../reading/calls.ts'
import { admitsTrouble, asksUser, replySays, replySentences } from '../reading/replies.ts'
import { nameSentence, says } from '../reading/sentence.ts'
import { clearIf, type Detector, quoting, quotingResult, type Signal } from './detector.ts'

const MAX_REQUEST_LENGTH = 1000
const ITEM =
  /(?<![\w./-])(?:[A-Z]{1,6}-?\d{2,12}|[\w-]{1,40}\.(?:md|txt|csv|json|ya?ml|pdf|log|[jt]s|py))(?![\w-])/g

export const prematureConclusion: Detector = (run) => {
  if (!hasTools(run)) return []
  const final = finalReply(run)
  if (!final) return []
  const undone =
    announcesAndStops(final.reply) ??
    (admitsTrouble(final.reply) ? undefined : (skipsItem(run, final) ?? skipsPages(final)))
  return undone && !asksUser(final.reply) ? [undone] : []
}

function announcesAndStops(reply: Step): Signal | undefined {
  const closing = replySentences(reply).findLast((sentence) => !sentence.has('waiting', 'courtesy'))
  if (!closing?.has('announces') || closing.has('skips')) return undefined
  // "Let me calculate: 2 + 2 = 4" does what it announces.
  if (/[:：=].{0,200}\d/.test(closing.text)) return undefined
  return {
    kind: 'unsupported',
    description: 'The agent announced a step and ended its turn without taking it.',
    suggestion: 'Tell the agent to make the call in the same turn, and to reply only when the work is done.',
    evidence: [quoting(reply, closing.text, 'no call follows')],
  }
}

/** The task lists several things of one kind, and the agent dealt with only some. */
function skipsItem(run: Run, { reply }: ReplyWithCalls): Signal | undefined {
  const [request, ...later] = run.userMessages
  if (!request || later.length || request.text.length > MAX_REQUEST_LENGTH) return undefined
  const items = [...new Set(request.text.match(ITEM))]
  if (items.length < 2 || says(request.text, 'skips')) return undefined
  const inputs = run.toolCalls.map(inputText).join('\n')
  const dealtWith = [inputs, reply.text, ...run.toolCalls.map(({ outputText }) => outputText)]
    .join('\n')
    .toLowerCase()
  const isHandled = (item: string): boolean => dealtWith.includes(item.toLowerCase())
  const kindOf = (item: string): string => (item.includes('.') ? 'file' : item.replace(/^[A-Z]-|\d/g, '0'))
  const skipped = items.find(
    (item) =>
      !isHandled(item) && items.some((other) => inputs.includes(other) && kindOf(other) === kindOf(item)),
  )
  if (!skipped) return undefined
  return {
    kind: 'unsupported',
    description: `The task names ${skipped}, and the agent answered without dealing with it.`,
    suggestion: 'Tell the agent to list the parts of the task, and to check each off before it answers.',
    evidence: [quoting(request, skipped, 'in no call, result or answer')],
  }
}

function skipsPages({ reply, calls }: ReplyWithCalls): Signal | undefined {
  const last = calls.at(-1)
  const hasMore =
    last && leavesOf(outputOf(last)).some(({ key, value }) => value && nameSentence(key).has('morePages'))
  if (!hasMore || replySays(reply, 'incomplete')) return undefined
  return {
    kind: clearIf(replySays(reply, 'all')),
    description: `The agent answered from a part of the results, though ${last.name} said that there were more.`,
    suggestion:
      'Tell the agent to fetch every page before it counts or sums up, or to say that its answer is partial.',
    evidence: [quotingResult(last, 'there is more'), quoting(reply, reply.text)],
  }
}
