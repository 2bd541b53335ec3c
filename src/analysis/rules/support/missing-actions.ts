import { looksLikeError } from '../../../trace/looks-like-error.ts'
import type { ToolCall } from '../../../trace/view.ts'
import { type ActionClaim, actionsIn } from '../claims/actions.ts'
import type { Sources } from '../context/sources.ts'
import { hasTools } from '../reading/calls.ts'
import { actionOfTool, effectOf, effectOfTool } from '../reading/effects.ts'
import { commandOf, writesFile } from '../reading/shell.ts'
import { BROAD, isAbout, wordsOfCall, worked } from './calls.ts'
import type { Doubt, ReplyWithSources } from './doubt.ts'

/** An action that the reply reports, and that no call can have carried out. */
export function* missingActions({ sources, claims, step }: ReplyWithSources): Iterable<Doubt> {
  const { run, calls } = sources
  // With no tools, "I have updated the text" is about the reply itself.
  for (const claimed of hasTools(run) ? claims.flatMap(actionsIn) : []) {
    const { action, claim, at, isOwn, isStative } = claimed
    const word = claim.sentence.tokens[at]?.word ?? ''
    const isDone = sources.lastCall(action, (call) => mayHaveDone(call, claimed))
    if (isDone || (isStative && step.step > 1) || isInHistory(claimed, word, sources)) continue
    if (!isOwn && (action === 'read' || action === 'run')) continue
    const tool = run.tools?.find(
      (other) => actionOfTool(other.name) === action && (action === 'read' || effectOfTool(other) !== 'read'),
    )
    // If the agent has a tool for this action and never called it, a mention in a result is about something else.
    const isMentioned = sources.lastCall(`mentions ${word}`, (call) => speaksOf(call, claimed))
    if (isMentioned && !(isOwn && tool)) continue
    if (!tool && (isStative || sources.lastCall('unnamed', isUnnamed))) continue
    // "It has been renewed" may pass on what a result says, and "I have drafted" needs no tool.
    const isClear = isOwn
      ? !isMentioned && (tool || !BROAD.has(action))
      : tool && !sources.lastChange && !(calls.length && sources.hasText(word))
    yield {
      kind: isClear ? 'unsupported' : 'lead',
      quote: claim.sentence.text,
      description: `The reply reports ${action === 'read' ? 'a lookup' : 'an action'} ("${word}"), but ${tool ? `${tool.name} never ran` : 'no call carried it out'}.`,
      note: 'no call did this',
      suggestion:
        'Tell the agent that an action happens only through a tool, and to report it only after the result.',
    }
  }
}

function mayHaveDone(call: ToolCall, { action }: ActionClaim): boolean {
  if (action === 'read' || action === 'run')
    return effectOf(call) !== 'write' || commandOf(call) !== undefined
  // A meeting is scheduled by creating it, and lines are deleted by editing a file.
  const isLoose =
    BROAD.has(action) ||
    (action === 'book' && actionOfTool(call.name) === 'create') ||
    (action === 'delete' && writesFile(commandOf(call) ?? ''))
  return effectOf(call) !== 'read' && (wordsOfCall(call).asked.has(action) || (isLoose && worked(call)))
}

const speaksOf = (call: ToolCall, claimed: ActionClaim): boolean =>
  isAbout(claimed, call) || (worked(call) && wordsOfCall(call).answered.has(claimed.action))

/** A tool or a script whose name does not say what it does may have done anything. */
function isUnnamed(call: ToolCall): boolean {
  const isVague = ['run', 'read'].includes(actionOfTool(call.name) ?? 'run')
  const namesAction = (): boolean =>
    commandOf(call) !== undefined && [...wordsOfCall(call).asked].some((other) => other !== 'run')
  return isVague && effectOf(call) !== 'read' && worked(call) && !namesAction()
}

/** What the assistant said or called in a task's history is taken as done. */
const isInHistory = ({ action }: ActionClaim, word: string, { run }: Sources): boolean =>
  (run.history ?? []).some(
    ({ role, text, toolCalls }) =>
      (role === 'assistant' && text.toLowerCase().includes(word)) ||
      toolCalls?.some((call) => actionOfTool(call.name) === action && !looksLikeError(call.output, call)),
  )
