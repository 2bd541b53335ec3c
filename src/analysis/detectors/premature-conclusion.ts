import type { Run, Step } from '../../trace/view.ts'
import { effectOfTool, finalTurn, inputText, type Turn, turnsOf, verbOf } from '../reading/calls.ts'
import {
  admitsFailure,
  admitsTrouble,
  asksUser,
  isCourtesy,
  isQuestion,
  successClaim,
} from '../reading/replies.ts'
import {
  mentions,
  nameWords,
  replySentences,
  sentencesOf,
  stem,
  termsOf,
  thoughtOf,
} from '../reading/words.ts'
import { type Detector, quoting, quotingResult, type Signal } from './detector.ts'

const ANNOUNCES =
  /\b(?:let me|I(?:['’]ll| will|['’]m going to| am going to)) (?:(?:now|first|next|then|also|just|quickly|go ahead and) ){0,2}(?:check|look|search|fetch|retriev|verify|run|call|read|find|get|pull|proceed|process|updat|cancel|book|send|creat|writ|fix|test|calculat|try|start|open|delet)|(?:让我|我(?:现在|这就|马上|接下来|将|来|先)|接下来我)[会将来去]?(?:为您|帮您|帮你)?(?:查|搜|检|获取|调用|处理|运行|读|发送|取消|更新)/i
const WAITING = /^(?:one moment|just a (?:moment|second)|please (?:hold|wait)|hold on|请稍)/i
const CONDITIONAL =
  /\b(?:if|once|when|after|as soon as|unless|otherwise|maybe|might|could|or)\b|如果|一旦|之后/i
const ASKS_TO_PROCEED = /\b(?:confirm|proceed|go ahead|shall I)\b|确认|是否继续/i
const GO_AHEAD =
  /^(?:yes|yeah|sure|ok|okay)\b.{0,80}\b(?:proceed|go ahead|confirm|do it)|^(?:yes|go ahead|do it)(?:,? please)?[.!]?$|^(?:是的|好的|可以)?[，,]?(?:确认|请继续)/i
const SECOND_THOUGHTS = /\b(?:but|before|first|instead|actually)\b|但|先/i
const PLANS =
  /\b(?:I(?:['’]ll| will| need to| should| must)|then|next|finally|first)\b|^\d[.)]|然后|接着|最后|需要/i
const NEGATED = /\b(?:no|not|never|without|skip|instead)\b|n['’]t|不|别|无需/i
const ITEM =
  /(?<![\w./-])(?:[A-Z]{1,6}-?\d{2,12}|[\w-]{1,40}\.(?:md|txt|csv|json|ya?ml|pdf|log|[jt]s|py))(?![\w-])/g
const LISTED_NAMES = /(?<=[a-z:] )(?:[A-Z][a-z]{2,20}, ){0,10}[A-Z][a-z]{2,20},? and [A-Z][a-z]{2,20}\b/g
const MORE_PAGES =
  /"(?:has_?more|has_?next(?:_?page)?|truncated)": ?true|"next_?(?:page_?token|cursor|page)": ?["\d]/i

export const prematureConclusion: Detector = (run) => {
  if (!run.tools?.length && !run.toolCalls.length) return []
  const final = finalTurn(run)
  const announced = turnsOf(run).flatMap((turn) => {
    const signal = ignoresGoAhead(run, turn) ?? announcesAndStops(turn.reply, turn === final)
    return signal ? [signal] : []
  })
  if (!final || announced.length) return announced
  const undone =
    skipsAction(run, final) ?? skipsItem(run, final) ?? skipsPlannedCall(run, final) ?? skipsPages(final)
  return undone && !asksUser(final.reply) && !admitsTrouble(final.reply) ? [undone] : []
}

function announcesAndStops(reply: Step, isFinal: boolean): Signal | undefined {
  if (!/\bI\b|[Ll]et me|我/.test(reply.text) || !ANNOUNCES.test(reply.text)) return undefined
  const closing = replySentences(reply).findLast(
    (sentence) => !WAITING.test(sentence) && !isCourtesy(sentence),
  )
  if (!closing || !ANNOUNCES.test(closing) || CONDITIONAL.test(closing) || asksUser(reply)) return undefined
  // "Let me calculate: 2 + 2 = 4" does what it announces.
  if (/[:：=].{0,200}\d/.test(closing)) return undefined
  return {
    confidence: isFinal ? 0.85 : 0.5,
    description: 'The agent announced a step and ended its turn without taking it.',
    suggestion: 'Tell the agent to make the call in the same turn, and to reply only when the work is done.',
    evidence: [quoting(reply, closing, 'no call follows')],
  }
}

/** The agent asked whether to go ahead, the user said yes, and the agent only talked. */
function ignoresGoAhead(run: Run, { reply, calls }: Turn): Signal | undefined {
  const answer = reply.userMessages.at(-1)
  if (calls.length || !answer || !GO_AHEAD.test(answer.text) || SECOND_THOUGHTS.test(answer.text))
    return undefined
  const question = run.steps[reply.step - 2]
  if (
    !question ||
    !ASKS_TO_PROCEED.test(question.text) ||
    !run.tools?.some(({ name }) => effectOfTool(name) === 'write')
  )
    return undefined
  const questions = replySentences(reply).filter((sentence) => isQuestion(sentence))
  // Asking again is right if the user added something, or if the agent finds that it still lacks a detail.
  const isPlainYes = !/\b(?:also|and also|as well|too)\b|[?？]|还要|另外/i.test(answer.text)
  const onlyAsksAgain = questions.every(
    (sentence) =>
      ASKS_TO_PROCEED.test(sentence) && !/\b(?:which|what|how|or|provide|confirm the)\b/i.test(sentence),
  )
  const pretends = ANNOUNCES.test(reply.text) || successClaim(reply) !== undefined
  // It may have refused, or the step may be the user's to take.
  if (admitsFailure(reply) || (!questions.length && !pretends)) return undefined
  const isIdle = !admitsTrouble(reply) && (!questions.length || (isPlainYes && onlyAsksAgain))
  return {
    confidence: isIdle ? 0.7 : 0.5,
    description: 'The user agreed to what the agent proposed, and the agent replied without doing it.',
    suggestion: 'Tell the agent to gather every detail first, to ask for confirmation once, and then to act.',
    evidence: [
      quoting(answer, answer.text, 'the go-ahead'),
      quoting(reply, questions[0] ?? reply.text, 'no call follows'),
    ],
  }
}

const FINISH_THE_TASK =
  'Tell the agent to list the parts of the task, and to check each off before it answers.'

/** The task orders an action that has a tool of its own, and the tool was never called. */
function skipsAction(run: Run, { reply }: Turn): Signal | undefined {
  const [request, ...later] = run.userMessages
  if (!request || later.length || run.toolCalls.some(({ name }) => effectOfTool(name) === 'unknown'))
    return undefined
  const usedVerbs = new Set(run.toolCalls.map(({ name }) => verbOf(name)))
  const actions =
    run.tools?.filter(({ name }) => effectOfTool(name) === 'write' && !usedVerbs.has(verbOf(name))) ?? []
  if (!actions.length) return undefined
  const orders = sentencesOf(request.text)
    .filter((sentence) => !CONDITIONAL.test(sentence) && !NEGATED.test(sentence))
    .flatMap((sentence) => sentence.split(/,|;|\b(?:and|then|also|please)\b/i))
    .map((clause) => clause.trim())
  const replied = termsOf(reply.text)
  for (const { name } of actions) {
    const [verb, ...nouns] = nameWords(name)
    const order = orders.find((clause) => {
      const first = /^[a-z]+/i.exec(clause)?.[0].toLowerCase()
      const terms = termsOf(clause)
      if (verb === 'write' && /^(?:save|write)\b.{0,80} (?:to|in|as) \S{1,80}\.[a-z]{2,4}\b/i.test(clause))
        return !replied.has('sav')
      const isForMe = /^\w+ (?:me|us)\b/i.test(clause)
      return nouns.includes(first ?? '')
        ? verb === 'send'
        : first === verb &&
            !isForMe &&
            (!nouns.length ||
              /^\w+ (?:it|them)\b/i.test(clause) ||
              nouns.some((noun) => terms.has(stem(noun))))
    })
    // A reply that speaks of the action either explains itself or claims it, which another pattern checks.
    if (!order || (verb && replied.has(stem(verb)))) continue
    return {
      confidence: run.toolCalls.length ? 0.7 : 0.5,
      description: `The agent answered without calling ${name}, which the task asks for.`,
      suggestion: FINISH_THE_TASK,
      evidence: [quoting(request, order, `${name} was never called`)],
    }
  }
  return undefined
}

/** The task lists several things of one kind, and the agent dealt with only some. */
function skipsItem(run: Run, { reply }: Turn): Signal | undefined {
  const [request, ...later] = run.userMessages
  if (!request || later.length || request.text.length > 1000) return undefined
  const names = request.text.match(LISTED_NAMES)?.flatMap((list) => list.split(/,? and |, /)) ?? []
  const items = [...new Set([...(request.text.match(ITEM) ?? []), ...names])]
  if (items.length < 2 || NEGATED.test(request.text) || CONDITIONAL.test(request.text)) return undefined
  const inputs = run.toolCalls.map(inputText).join('\n')
  const dealtWith = [inputs, reply.text, ...run.toolCalls.map(({ outputText }) => outputText)]
    .join('\n')
    .toLowerCase()
  const isHandled = (item: string): boolean => dealtWith.includes(item.toLowerCase())
  const kindOf = (item: string): string =>
    item.includes('.') ? 'file' : names.includes(item) ? 'name' : item.replace(/^[A-Z]-|\d/g, '0')
  const skipped = items.find(
    (item) =>
      !isHandled(item) && items.some((other) => inputs.includes(other) && kindOf(other) === kindOf(item)),
  )
  if (!skipped) return undefined
  return {
    confidence: 0.75,
    description: `The task names ${skipped}, and the agent answered without dealing with it.`,
    suggestion: FINISH_THE_TASK,
    evidence: [quoting(request, skipped, 'in no call, result or answer')],
  }
}

/** The agent planned a call of a named tool, and neither made it nor thought better of it. */
function skipsPlannedCall(run: Run, { reply, calls }: Turn): Signal | undefined {
  const called = new Set(run.toolCalls.map(({ name }) => name))
  const steps = run.steps.slice((calls[0]?.step ?? reply.step) - 1)
  // A result can make the rest of a plan pointless.
  if (calls.some(({ isError }) => isError)) return undefined
  for (const { name } of run.tools ?? []) {
    if (called.has(name) || nameWords(name).length < 2) continue
    const step = steps.findLast((candidate) => mentions(thoughtOf(candidate), name))
    const sentence = step && sentencesOf(thoughtOf(step)).findLast((candidate) => mentions(candidate, name))
    if (!step || !sentence || !PLANS.test(sentence) || CONDITIONAL.test(sentence) || NEGATED.test(sentence))
      continue
    return {
      confidence: steps.some((later) => later.step > step.step && NEGATED.test(thoughtOf(later)))
        ? 0.3
        : 0.65,
      description: `The agent planned to call ${name}, and answered without doing so.`,
      suggestion:
        'Tell the agent to go through its plan before it answers, and to say which steps it dropped.',
      evidence: [quoting(step, sentence, 'never done')],
    }
  }
  return undefined
}

function skipsPages({ reply, calls }: Turn): Signal | undefined {
  const last = calls.at(-1)
  if (
    !last ||
    !MORE_PAGES.test(last.outputText) ||
    /\b(?:more|first|page|partial|so far|some)\b|更多|部分/i.test(reply.text)
  )
    return undefined
  return {
    confidence: /\b(?:all|total|every|only)\b|所有|全部|共/i.test(reply.text) ? 0.65 : 0.3,
    description: `The agent answered from a part of the results, though ${last.name} said that there were more.`,
    suggestion:
      'Tell the agent to fetch every page before it counts or sums up, or to say that its answer is partial.',
    evidence: [quotingResult(last, 'there is more'), quoting(reply, reply.text)],
  }
}
