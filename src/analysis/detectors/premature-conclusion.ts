import type { Run, Step } from '../../trace/view.ts'
import { finalReply, hasTools, inputText, leavesOf, outputOf, type ReplyWithCalls } from '../reading/calls.ts'
import { actionOfTool, effectOf, effectOfTool, verbOf } from '../reading/effects.ts'
import { admitsTrouble, asksUser, replySays, replySentences } from '../reading/replies.ts'
import { nameSentence, readSentences, Sentence, says } from '../reading/sentence.ts'
import { nameWords, stem, termsOf } from '../reading/words.ts'
import { clearIf, type Detector, quoting, quotingResult, type Signal } from './detector.ts'

const MAX_REQUEST_LENGTH = 1000
const ITEM =
  /(?<![\w./-])(?:[A-Z]{1,6}-?\d{2,12}|[\w-]{1,40}\.(?:md|txt|csv|json|ya?ml|pdf|log|[jt]s|py))(?![\w-])/g
const LISTED_NAMES =
  /(?<=[a-z:] )(?:[A-Z][a-z]{2,20}, ){0,10}[A-Z][a-z]{2,20},? ([a-z]{1,3}) [A-Z][a-z]{2,20}\b/g
const FILE_NAME = /\S\.[a-z]{2,4}\b/

export const prematureConclusion: Detector = (run) => {
  if (!hasTools(run)) return []
  const final = finalReply(run)
  if (!final) return []
  const undone =
    announcesAndStops(final.reply) ??
    (admitsTrouble(final.reply)
      ? undefined
      : (skipsAction(run, final) ?? skipsItem(run, final) ?? skipsPages(final)))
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

const FINISH_THE_TASK =
  'Tell the agent to list the parts of the task, and to check each off before it answers.'

/** The task orders an action that has a tool of its own, and the tool was never called. */
function skipsAction(run: Run, { reply }: ReplyWithCalls): Signal | undefined {
  const [request, ...later] = run.userMessages
  if (!request || later.length || run.toolCalls.some((call) => effectOf(call) === 'unknown')) return undefined
  const usedVerbs = new Set(run.toolCalls.map(({ name }) => verbOf(name)))
  const actions =
    run.tools?.filter((tool) => effectOfTool(tool) === 'write' && !usedVerbs.has(verbOf(tool.name))) ?? []
  if (!actions.length) return undefined
  const orders = readSentences(request.text).flatMap((sentence) =>
    sentence.has('skips') ? [] : ordersIn(sentence),
  )
  const replied = termsOf(reply.text)
  for (const { name } of actions) {
    const [verb, ...nouns] = nameWords(name)
    const order = orders.find((clause) => {
      const [first, second] = clause.tokens
      const terms = termsOf(clause.text)
      const isSaving =
        actionOfTool(name) === 'create' &&
        nameSentence(name).has('pathKey') &&
        clause.at('verb', 0)?.meaning === 'create'
      if (isSaving && FILE_NAME.test(clause.text))
        return !replied.has(stem(first?.word ?? '')) && !replySays(reply, 'done')
      if (nouns.includes(first?.word ?? '')) return actionOfTool(name) === 'send'
      const isForMe = clause.at('speaker', 1) && second?.word !== 'my'
      return (
        first?.word === verb &&
        !isForMe &&
        (!nouns.length || terms.size === 1 || nouns.some((noun) => terms.has(stem(noun))))
      )
    })?.text
    // A reply that speaks of the action either explains itself or claims it, which another pattern checks.
    if (!order || (verb && replied.has(stem(verb)))) continue
    return {
      kind: clearIf(run.toolCalls.length > 0),
      description: `The agent answered without calling ${name}, which the task asks for.`,
      suggestion: FINISH_THE_TASK,
      evidence: [quoting(request, order, `${name} was never called`)],
    }
  }
  return undefined
}

/** Splits a sentence at commas, semicolons and conjunctions: "Look it up and cancel it" gives two orders. */
function ordersIn(sentence: Sentence): Sentence[] {
  const { tokens } = sentence
  const cuts = tokens.flatMap(({ word }, at) =>
    word === ',' || word === ';' || sentence.at('conjunction', at) ? at : [],
  )
  return [-1, ...cuts].flatMap((cut, index) => {
    const end = cuts[index] ?? tokens.length
    return end > cut + 1 ? new Sentence(sentence.quote(cut + 1, end), sentence.wording) : []
  })
}

/** The task lists several things of one kind, and the agent dealt with only some. */
function skipsItem(run: Run, { reply }: ReplyWithCalls): Signal | undefined {
  const [request, ...later] = run.userMessages
  if (!request || later.length || request.text.length > MAX_REQUEST_LENGTH) return undefined
  const names = [...request.text.matchAll(LISTED_NAMES)].flatMap(([list, joint = '']) =>
    nameSentence(joint).has('conjunction') ? (list.match(/[A-Z][a-z]+/g) ?? []) : [],
  )
  const items = [...new Set([...(request.text.match(ITEM) ?? []), ...names])]
  if (items.length < 2 || says(request.text, 'skips')) return undefined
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
    kind: 'unsupported',
    description: `The task names ${skipped}, and the agent answered without dealing with it.`,
    suggestion: FINISH_THE_TASK,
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
