import type { ToolCall } from '../../trace/view.ts'
import { actionsIn } from '../claims/actions.ts'
import { termsIn } from '../claims/claim.ts'
import type { Sources } from '../context/sources.ts'
import { actionOfTool, effectOf, effectOfTool } from '../reading/effects.ts'
import { commandOf } from '../reading/shell.ts'
import { nameWords, stem } from '../reading/words.ts'
import { BROAD, isAbout, isInOlderCalls, RECENT_CALLS, wordsOfCall, worked } from './calls.ts'
import { type Doubt, type SupportCheck, sizeOf } from './doubt.ts'

/** An action that the reply reports, and that no call can have carried out. */
export const missingActions: SupportCheck = (reply) => {
  const { context, claims, isNarration, step } = reply
  // With no tools, "I have updated the text" is about the reply itself.
  const actions =
    context.hasTools && !isNarration
      ? claims
          .flatMap(actionsIn)
          .filter(({ isStative }) => !isStative || (!context.calls.length && step.step === 1))
      : []
  const unexplained = actions.filter(
    (claimed) => !isInOlderCalls(claimed.action, context) && !isInHistory(claimed, context),
  )
  if (!unexplained.length) return []
  const calls = context.calls.slice(-RECENT_CALLS)
  const changes = calls.filter((call) => effectOf(call) !== 'read' && worked(call))
  return unexplained.slice(0, RECENT_CALLS).flatMap((claimed): Doubt[] => {
    const { action, claim, at, isOwn, isStative } = claimed
    const word = claim.sentence.tokens[at]?.word ?? ''
    if (
      action === 'read' || action === 'run'
        ? !isOwn || calls.some((call) => effectOf(call) !== 'write' || commandOf(call) !== undefined)
        : calls.some(
            (call) =>
              (isAbout(claimed, call) && effectOf(call) !== 'read') ||
              (worked(call) && wordsOfCall(call).answered.has(action)),
          )
    )
      return []
    // A meeting is scheduled by creating it.
    const isCreated = action === 'book' && changes.some(({ name }) => actionOfTool(name) === 'create')
    if ((BROAD.has(action) && changes.length) || isCreated) return []
    const tool = context.run.tools?.find(
      (candidate) =>
        actionOfTool(candidate.name) === action && (action === 'read' || effectOfTool(candidate) !== 'read'),
    )
    const hasVagueName = (call: ToolCall): boolean =>
      !actionOfTool(call.name) || actionOfTool(call.name) === 'run' || actionOfTool(call.name) === 'read'
    // A tool or a script whose name does not say what it does may have done anything.
    const isUnnamed = (call: ToolCall): boolean =>
      hasVagueName(call) &&
      (commandOf(call) === undefined || ![...wordsOfCall(call).asked].some((other) => other !== 'run'))
    if (!tool && (isStative || changes.some(isUnnamed))) return []
    const said = new Set(termsIn(claim.sentence).map((term) => term.stem))
    const features = {
      own: isOwn,
      stative: isStative,
      terse: !claim.sentence.wordsBetween(0, at),
      broad: BROAD.has(action),
      lookup: action === 'read',
      noCalls: !calls.length,
      toolUnused: tool !== undefined,
      otherAction: changes.length > 0,
      // Every action that did run says what it is, and none is this one.
      allNamed: isOwn && !BROAD.has(action) && !changes.some(isUnnamed),
      opaqueAction: changes.some(isUnnamed),
      broadAction: changes.some(({ name }) => BROAD.has(actionOfTool(name) ?? 'read')),
      sameSubject: changes.some(({ name }) => nameWords(name).some((part) => said.has(stem(part)))),
      inContext: context.facts.hasText(word),
      listItem: claim.isListItem,
      draft: BROAD.has(action) && !tool,
      calls: Math.log10(calls.length + 1),
      size: sizeOf(context),
    }
    return [
      {
        kind: 'missingAction',
        quote: claim.sentence.text,
        features,
        description: `The reply reports ${action === 'read' ? 'a lookup' : 'an action'} ("${word}"), but ${tool ? `${tool.name} never ran` : 'no call carried it out'}.`,
        note: 'no call did this',
      },
    ]
  })
}

/** A task's history has no calls, so what its assistant said was done is taken as done. */
function isInHistory({ claim, at }: ReturnType<typeof actionsIn>[number], { run }: Sources): boolean {
  const word = claim.sentence.tokens[at]?.word ?? ''
  return Boolean(
    run.history?.some(({ role, text }) => role === 'assistant' && text.toLowerCase().includes(word)),
  )
}
