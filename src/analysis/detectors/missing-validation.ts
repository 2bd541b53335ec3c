import type { Step, ToolCall } from '../../trace/view.ts'
import {
  callKey,
  effectOf,
  inputText,
  isEmpty,
  isNotFound,
  isPending,
  leavesOf,
  mayHaveChanged,
  outputOf,
  succeeded,
  type Turn,
  turnsOf,
  unrecovered,
  verbOf,
} from '../reading/calls.ts'
import { failedButClaimed } from '../reading/false-success.ts'
import { admitsTrouble, asksUser } from '../reading/replies.ts'
import { isEnglishOrChinese, mentions, replySentences, termsOf } from '../reading/words.ts'
import { type Detector, quoting, quotingCall, quotingResult, type Signal } from './detector.ts'

const FOUND =
  /\b(?:I|we) found\b|\bhere (?:is|are)\b|\b(?:results?|search|records?|data) (?:shows?|indicates?|confirms?)|according to|based on|找到了|查询到|结果显示|如下|根据/i
const SAYS_NONE = /\b(?:no|not|zero|0|never|null|false)(?:\b|_)|\[\]|无|未|没/i
const SEES_CONFLICT =
  /conflict|discrepan|differ|inconsisten|disagree|however|whereas|\bwhile\b|\bbut\b|changed|不一致|冲突|不同|矛盾|但/i
const VOLATILE =
  /time|date|_at$|At$|^id$|_id$|Id$|source|provider|url|name|message|latency|duration|^ms$|page|cursor|^(?:ok|success|type|count|total)$/i

export const missingValidation: Detector = (run) =>
  turnsOf(run).flatMap((turn) => {
    const signals = turn.calls.length
      ? [...pastError(turn), ...pastEmptyResult(turn), ...pastConflict(turn)]
      : []
    return signals.length && isEnglishOrChinese(turn.reply.text) ? signals : []
  })

const opening = (reply: Step): string => replySentences(reply)[0] ?? reply.text

function pastError(turn: Turn): Signal[] {
  const { reply, calls } = turn
  const failed = unrecovered(turn).at(-1)
  if (!failed || admitsTrouble(reply)) return []
  const isClaimed = failedButClaimed(turn) !== undefined
  if (!isClaimed && (SAYS_NONE.test(opening(reply)) || passesOn(reply, failed))) return []
  const later = calls.filter((call) => call.step > failed.step && succeeded(call))
  // Another tool that worked may have been the way round, unless all that followed was to act regardless.
  const action =
    effectOf(failed) === 'read' && later.every((call) => effectOf(call) === 'write') ? later[0] : undefined
  const makesIt =
    action &&
    isNotFound(failed) &&
    /^(?:create|write|add|insert|register|save)$/.test(verbOf(action.name) ?? '')
  if (later.length && (!action || makesIt)) return []
  const hadOtherResults = calls.some((call) => succeeded(call) && call.step <= failed.step)
  return [
    {
      confidence: isClaimed
        ? 0.8
        : asksUser(reply)
          ? 0.3
          : hadOtherResults && effectOf(failed) === 'read' && !action
            ? 0.5
            : 0.75,
      description: `${failed.name} failed, and the agent carried on without saying so.`,
      suggestion:
        'Tell the agent to check each result for an error, and then to retry, find another way or report it.',
      evidence: [
        quotingResult(failed, 'an error'),
        action
          ? quotingCall(action, 'acts all the same')
          : quoting(reply, opening(reply), 'no word of the error'),
      ],
    },
  ]
}

function passesOn(reply: Step, failed: ToolCall): boolean {
  const [said, asked] = [termsOf(reply.text), termsOf(inputText(failed))]
  const own = [...termsOf(failed.outputText.slice(0, 300))].filter((term) => !asked.has(term))
  return own.filter((term) => said.has(term)).length >= Math.max(2, own.length / 2)
}

function pastEmptyResult({ reply, calls }: Turn): Signal[] {
  const last = calls.at(-1) as ToolCall
  // A tool with nothing to say, such as a notepad, also returns an empty text.
  const isFruitless = (call: ToolCall): boolean =>
    isEmpty(call) &&
    effectOf(call) !== 'write' &&
    (call.outputText !== '' || /search|find|query|fetch|look|read|get|list/i.test(call.name))
  if (!calls.every(isFruitless) || admitsTrouble(reply) || SAYS_NONE.test(reply.text)) return []
  const claim = replySentences(reply).find((sentence) => FOUND.test(sentence))
  // Nothing found may be the very answer.
  if (!claim && /\b(?:free|clear|available|clean|all good|caught up)\b/i.test(reply.text)) return []
  return [
    {
      confidence: claim ? 0.8 : asksUser(reply) ? 0.3 : 0.6,
      description: `${last.name} returned nothing, and the agent answered as if it had.`,
      suggestion:
        'Tell the agent to try another query when a result is empty, or to say that it found nothing.',
      evidence: [
        quotingResult(last, 'an empty result'),
        quoting(reply, claim ?? opening(reply), 'answers all the same'),
      ],
    },
  ]
}

/** Two lookups of the same thing that disagree on a field, of which the reply gives one side only. */
function pastConflict({ reply, calls }: Turn): Signal[] {
  const byInput = new Map<string, ToolCall>()
  for (const call of calls) {
    if (mayHaveChanged(call) && effectOf(call) === 'write') byInput.clear()
    if (!succeeded(call) || effectOf(call) === 'write' || call.outputText.length > 2000) continue
    const input = callKey(call).slice(call.name.length + 1)
    const earlier = byInput.get(input)
    byInput.set(input, call)
    if (!earlier || input === '{}') continue
    const [before, now] = [fieldsOf(earlier), fieldsOf(call)]
    for (const [key, value] of now) {
      const other = before.get(key)
      if (
        other === undefined ||
        other === value ||
        mentions(reply.text, other) === mentions(reply.text, value)
      )
        continue
      if (isPending(earlier) || SEES_CONFLICT.test(reply.text)) return []
      const chosen = mentions(reply.text, value) ? value : other
      return [
        {
          // One tool's newer answer simply replaces its older one, and words may mean different things to two tools.
          confidence:
            earlier.name === call.name ? (chosen === value ? 0.3 : 0.7) : /\d/.test(value) ? 0.7 : 0.5,
          description: `Two results disagree on "${key}" (${other} and ${value}), and the reply gives one without a word.`,
          suggestion: 'Tell the agent to settle a conflict between results, or to report both.',
          evidence: [
            quotingResult(earlier),
            quotingResult(call, 'disagrees'),
            quoting(reply, chosen, 'one side only'),
          ],
        },
      ]
    }
  }
  return []
}

/** The fields that a result has exactly once. */
function fieldsOf(call: ToolCall): Map<string, string> {
  const fields = new Map<string, string>()
  const seen = new Set<string>()
  for (const { key, value } of leavesOf(outputOf(call))) {
    if (seen.has(key)) fields.delete(key)
    else if (key && !VOLATILE.test(key)) fields.set(key, String(value))
    seen.add(key)
  }
  return fields
}
