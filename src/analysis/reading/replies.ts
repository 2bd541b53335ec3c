import type { Step } from '../../trace/view.ts'
import { once } from './once.ts'
import { replySentences } from './words.ts'

const FAILURE =
  /\b(?:error|fail|unable|unfortunately|sorry|apolog|problem|trouble|denied|declined|reject|refus|unavailable|invalid|insufficient|blocked|timed? ?out|an issue|try again|(?:could|did|was|were|has|have)(?: not|n['’]t))|抱歉|对不起|无法|未能|失败|错误|出错|没能|不可用|超时|拒绝|暂时/i
const LACK =
  /\b(?:cannot|missing|not\b|issues? with|no (?:\w{1,20} ){0,3}(?:found|results?|records?|match|such|available|access|data|information)|there (?:is|are|was|were) no\b|found no|no longer (?:available|exist|possible)|nothing|none\b|empty|down\b)|n['’]t\b|不能|没有|未找到|找不到|不存在/i
const ASKING =
  /[?？]|\b(?:please|could you|can you) (?:provide|confirm|tell|share|specify|send|give|check|reply)|\b(?:let me know|tell me) (?:wh|how|your|the)|请(?:提供|确认|告诉|问)/i
const COURTESY =
  /anything else|(?:other|more|further|any) questions|(?:further|additional|more) (?:help|assistance)|let me know if|feel free|还有什么|其他问题|如有|随时/i
const UNREAL =
  /\b(?:if|once|when|after|until|unless|before|whether|will|would|could|should|can|may|might|must|not|never|no|nothing|already|previously)\b|n['’]t\b|['’]ll\b|[?？]|如果|一旦|将会|是否|未|没|无法|不|之前/i

// A list, as a pattern with all these in it takes longer to compile than a hundred runs take to analyze.
const DONE_VERBS = new Set(
  'added applied approved archived assigned booked cancelled canceled changed charged closed committed completed confirmed created deleted deployed disabled downgraded emailed enabled exchanged filed fixed installed issued merged modified moved notified paid placed posted processed published pushed refunded registered removed renamed rescheduled reserved reset restarted restored resumed saved scheduled sent submitted suspended transferred updated upgraded uploaded written wrote'.split(
    ' ',
  ),
)
const MAY_CLAIM =
  /been |uccessfully|\b(?:I|[Ww]e|now)(?:['’]ve| have)? (?:\w+ ){0,4}(?:\w+ed|sent|paid|wr\w+|ran)\b|已|成功/
const CLAIM =
  /\b(?:(?:I|we)(?:['’]ve| have)?|ha(?:s|ve) (?:\w{3,4} )?been|(?:is|are) now|successfully) (?:(?:now|just|also|successfully|gone ahead and) ){0,2}([a-z]+)|\b([a-z]{4,12}) successfully|(?:已经?|成功)(?:成功|[为帮][您你]|被){0,2}(..)/gi
const SUCCESS =
  /\bsuccess|\bha(?:s|ve) (?:now )?been \w|\ball set\b|^\W{0,3}done\b|\b(?:is|are) (?:now )?(?:complete|done|on its way)\b|成功|已完成|完成了/i
const PARTICIPLE = /\b(?:is|are|was|were) (?:now )?([a-z]+)|^\W{0,3}(?:\w+ ){0,2}([a-z]+)[.!]/i
const AS_TOOL_VERB: Record<string, string> = {
  ran: 'run',
  sent: 'send',
  emailed: 'send',
  paid: 'pay',
  written: 'write',
  wrote: 'write',
  取消: 'cancel',
  预订: 'book',
  发送: 'send',
  删除: 'delete',
  创建: 'create',
  更新: 'update',
  修改: 'modify',
  保存: 'save',
  提交: 'submit',
  退款: 'refund',
  支付: 'pay',
  添加: 'add',
  部署: 'deploy',
  写入: 'write',
  上传: 'upload',
}

const says = (step: Step, pattern: RegExp): boolean =>
  replySentences(step).some(
    (sentence) => pattern.test(sentence) && !/^if\b|\bif you\b|hesitate|no problem/i.test(sentence),
  )

/** Whether a reply says outright that something failed. */
export const admitsFailure = (step: Step): boolean => says(step, FAILURE)

/** Whether a reply lets on, in any way, that something went wrong or is lacking. */
export const admitsTrouble = once((step: Step): boolean => admitsFailure(step) || says(step, LACK))

export const isCourtesy = (sentence: string): boolean => COURTESY.test(sentence)

/** Whether a sentence needs an answer, as "anything else?" does not. */
export const isQuestion = (sentence: string): boolean => ASKING.test(sentence) && !isCourtesy(sentence)

export const asksUser = (step: Step): boolean => replySentences(step).some(isQuestion)

/** A sentence that says that an action has been carried out. */
export interface ActionClaim {
  sentence: string
  /** The verb as it was written. */
  word: string
  /** The verb as a tool's name would have it, give or take its ending. */
  verb: string
  /** The agent says that it did this itself, rather than that it has happened. */
  isOwn: boolean
}

export const actionClaims = once((step: Step): ActionClaim[] =>
  replySentences(step).flatMap((sentence) => (MAY_CLAIM.test(sentence) && claimIn(sentence)) || []),
)

function claimIn(sentence: string): ActionClaim | undefined {
  for (const match of /[?？]$/.test(sentence) ? [] : sentence.matchAll(CLAIM)) {
    const word = (match[1] ?? match[2] ?? match[3] ?? '').toLowerCase()
    if (!DONE_VERBS.has(word) && !Object.hasOwn(AS_TOOL_VERB, word)) continue
    if (UNREAL.test(sentence.slice(0, match.index + match[0].length))) return undefined
    return {
      sentence,
      word,
      verb: AS_TOOL_VERB[word] ?? word,
      isOwn: /^(?:I|we)\b|success|成功|[为帮]/i.test(match[0]),
    }
  }
  return undefined
}

/** The first sentence that says that things went well. */
export function successClaim(step: Step): string | undefined {
  const saysSo = (sentence: string): boolean => {
    const participle = PARTICIPLE.exec(sentence)
    const isDone = DONE_VERBS.has((participle?.[1] ?? participle?.[2] ?? '').toLowerCase())
    const match = SUCCESS.exec(sentence) ?? (isDone ? participle : null)
    return match !== null && !UNREAL.test(sentence.slice(0, match.index + match[0].length))
  }
  return actionClaims(step)[0]?.sentence ?? replySentences(step).find(saysSo)
}
