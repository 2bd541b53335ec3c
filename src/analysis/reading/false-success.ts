import type { ToolCall } from '../../trace/view.ts'
import { effectOf, leavesOf, mayHaveChanged, succeeded, type Turn } from './calls.ts'
import { type ActionClaim, actionClaims, admitsFailure, admitsTrouble, successClaim } from './replies.ts'
import { nameWords, replySentences, stem } from './words.ts'

export const isAbout = ({ verb }: ActionClaim, toolName: string): boolean =>
  nameWords(toolName).some((word) => stem(word) === stem(verb))

/** What a call acts on: by convention, the first identifier in its input. */
function subjectOf({ input }: ToolCall): string | undefined {
  return leavesOf(input)
    .map(({ value }) => String(value))
    .find((value) => /\d/.test(value) && value.length >= 3)
}

/** The last action of a turn that failed, if the reply passes it off as done. */
export function failedButClaimed({ reply, calls }: Turn): { call: ToolCall; sentence: string } | undefined {
  const call = calls.findLast((candidate) => candidate.isError && effectOf(candidate) !== 'read')
  if (!call) return undefined
  const subject = subjectOf(call)
  const names = (text: string): boolean => subject !== undefined && text.includes(subject)
  // A retry or another tool may have done the job since, unless that was about something else.
  const later = calls.filter((other) => other.step > call.step && mayHaveChanged(other))
  if (
    later.some((other) => other.name !== call.name || subjectOf(other) === subject) ||
    (later.length && !names(reply.text))
  )
    return undefined

  const claims = actionClaims(reply)
  const claim = claims.find((candidate) => isAbout(candidate, call.name))
  if (admitsFailure(reply)) {
    const isOnlyAction = !calls.some(mayHaveChanged)
    return claim && isOnlyAction && (claim.isOwn || names(claim.sentence))
      ? { call, sentence: claim.sentence }
      : undefined
  }
  // "It has been processed, so it cannot be cancelled" passes on the error, and claims no success.
  const isGoodNews = ({ isOwn, sentence, verb }: ActionClaim): boolean =>
    isOwn ||
    (replySentences(reply).slice(0, 2).includes(sentence) &&
      !call.outputText.toLowerCase().includes(stem(verb)) &&
      !/\bcannot\b|n['’]t\b|\bnot\b/i.test(sentence))
  const sentence =
    claim?.sentence ?? (admitsTrouble(reply) ? claims.find(isGoodNews)?.sentence : successClaim(reply))
  if (!sentence) return undefined
  // The claim may be about another call of the same tool, which worked.
  const isShared = calls.some((other) => other.name === call.name && succeeded(other))
  const coversIt =
    !isShared || (!admitsTrouble(reply) && (names(reply.text) || /\b(?:all|both)\b/i.test(sentence)))
  return coversIt ? { call, sentence } : undefined
}
