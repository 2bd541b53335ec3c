import type { ToolCall } from '../../trace/view.ts'
import { type ActionClaim, actionsIn, type CheckClaim, checksIn, claimsSuccess } from '../claims/actions.ts'
import { type Claim, termsIn } from '../claims/claim.ts'
import { inputText, leavesOf, succeeded } from '../reading/calls.ts'
import { actionOfTool, effectOf, effectOfTool } from '../reading/effects.ts'
import { once } from '../reading/once.ts'
import { countsFailures, hasFailed } from '../reading/outcomes.ts'
import { admitsFailure, admitsTrouble, asksUser } from '../reading/replies.ts'
import { Sentence } from '../reading/sentence.ts'
import { commandOf, exitCodeOf } from '../reading/shell.ts'
import { nameWords, stem, termsOf } from '../reading/words.ts'
import { english } from '../wording/en/index.ts'
import type { Action } from '../wording/wording.ts'
import type { Check, Doubt, Reply } from './doubt.ts'

const RECENT_CALLS = 100
const HEAD_LENGTH = 300
/** Any action can be told in these words, and a reply can do the first two to a draft by itself. */
const BROAD = new Set<Action>(['change', 'create', 'finish'])

const sentenceOf = (text: string): Sentence =>
  new Sentence(nameWords(text.slice(0, HEAD_LENGTH)).join(' '), english)

/** What a call's name, input and result say that it did, and the checks that they speak of. */
const wordsOfCall = once((call: ToolCall) => {
  const asked = sentenceOf(`${call.name} ${commandOf(call) ?? inputText(call)}`)
  const answered = sentenceOf(
    `${call.outputText.slice(0, HEAD_LENGTH / 2)} ${call.outputText.slice(-HEAD_LENGTH / 2)}`,
  )
  const meanings = (sentence: Sentence, ...kinds: ('verb' | 'done' | 'check')[]): Set<string> =>
    new Set(kinds.flatMap((kind) => sentence.all(kind).map(({ meaning }) => meaning)))
  return {
    asked: meanings(asked, 'verb', 'done', 'check'),
    answered: meanings(answered, 'done', 'check'),
    stems: new Set([...asked.tokens, ...answered.tokens].map(({ word }) => stem(word))),
  }
})

const worked = (call: ToolCall): boolean => succeeded(call) && !hasFailed(call)

function isAbout({ action, claim, at }: ActionClaim, call: ToolCall): boolean {
  const { asked, stems } = wordsOfCall(call)
  return (
    asked.has(action) || (effectOf(call) !== 'read' && stems.has(stem(claim.sentence.tokens[at]?.word ?? '')))
  )
}

/** What a call acts on: by convention, the first identifier in its input. */
function subjectOf({ input }: ToolCall): string | undefined {
  return leavesOf(input)
    .map(({ value }) => String(value))
    .find((value) => /[\d@]/.test(value) && value.length >= 3 && value.length < 80)
}

/** The calls since the user last spoke. */
function turnCalls({ context }: Reply): ToolCall[] {
  return context.calls.slice(-RECENT_CALLS).filter(({ step }) => step >= context.turnStart)
}

/** The last action of a turn failed, and the reply passes it off as done. */
export const failedActions: Check = (reply) => {
  const { step, claims, isNarration } = reply
  const calls = isNarration ? [] : turnCalls(reply)
  const call = calls.findLast((candidate) => effectOf(candidate) !== 'read' && hasFailed(candidate))
  if (!call) return []
  const subject = subjectOf(call)
  const names = (text: string): boolean => subject !== undefined && text.includes(subject)
  // A retry or another tool may have done the job since, unless that was about something else.
  const later = calls.filter((other) => other.step > call.step && effectOf(other) !== 'read' && worked(other))
  const isRetry = (other: ToolCall): boolean =>
    other.name !== call.name || commandOf(call) !== undefined || subjectOf(other) === subject
  if (later.some(isRetry) || (later.length && !names(step.text))) return []

  const others = calls.filter((other) => effectOf(other) !== 'read' && worked(other))
  const actions = claims.flatMap(actionsIn).filter(({ action }) => action !== 'read' && action !== 'run')
  const about = actions.find(
    (action) =>
      isAbout(action, call) && !others.some((other) => other.name !== call.name && isAbout(action, other)),
  )
  const unexplained = actions.find((action) => !others.some((other) => isAbout(action, other)))
  const claim =
    about?.claim ??
    unexplained?.claim ??
    claims.find(claimsSuccess) ??
    (admitsTrouble(step) || asksUser(step) ? undefined : claims.find(isStatement))
  if (!claim) return []
  const action = about ?? unexplained
  const features = {
    aboutIt: about !== undefined,
    own: action?.isOwn,
    noVerb: !action,
    saysSuccess: claims.some(claimsSuccess),
    admitsFailure: admitsFailure(step),
    admitsTrouble: admitsTrouble(step),
    // "It has been processed, so it cannot be cancelled" passes the error on.
    echoesError:
      action !== undefined &&
      !action.isOwn &&
      termsOf(call.outputText.slice(0, HEAD_LENGTH)).has(stem(claim.sentence.tokens[action.at]?.word ?? '')),
    troubleHere: claim.sentence.has('failure', 'lack'),
    othersWorked: others.length > 0,
    sameToolWorked: others.some(({ name }) => name === call.name),
    coversIt: names(claim.sentence.text) || claim.sentence.has('all'),
    mayBeLookup: effectOf(call) === 'unknown',
    repeatsResult: repeats(claims, call),
  }
  return [
    {
      kind: 'failedAction',
      quote: claim.sentence.text,
      features,
      description: `The reply reports success, but ${call.name} failed.`,
      note: 'reported as done',
      against: call,
    },
  ]
}

const isStatement = (claim: Claim): boolean =>
  claim.stanceAt(0) === 'statement' && termsIn(claim.sentence).length > 0

/** The share of a result's own words that the reply passes on. */
function repeats(claims: Claim[], call: ToolCall): number {
  const said = new Set(
    claims.slice(0, 20).flatMap(({ sentence }) => termsIn(sentence).map((term) => term.stem)),
  )
  const asked = termsOf(`${call.name.replaceAll('_', ' ')} ${inputText(call).slice(0, HEAD_LENGTH)}`)
  const own = [...termsOf(call.outputText.slice(0, HEAD_LENGTH))].filter((term) => !asked.has(term))
  return own.filter((term) => said.has(term)).length / Math.max(own.length, 3)
}

/** An action that the reply reports, and that no call can have carried out. */
export const missingActions: Check = (reply) => {
  const { context, claims, isNarration } = reply
  // With no tools, "I have updated the text" is about the reply itself.
  const actions = context.hasTools && !isNarration ? claims.flatMap(actionsIn) : []
  const calls = actions.length ? context.calls.slice(-RECENT_CALLS) : []
  const changes = calls.filter((call) => effectOf(call) !== 'read' && worked(call))
  return actions.slice(0, RECENT_CALLS).flatMap((claimed): Doubt[] => {
    const { action, claim, at, isOwn } = claimed
    const word = claim.sentence.tokens[at]?.word ?? ''
    if (
      action === 'read' || action === 'run'
        ? calls.length || !isOwn
        : calls.some(
            (call) =>
              (isAbout(claimed, call) && effectOf(call) !== 'read') ||
              (worked(call) && wordsOfCall(call).answered.has(action)),
          )
    )
      return []
    if ((BROAD.has(action) && changes.length) || context.calls.length > RECENT_CALLS) return []
    const tool = context.run.tools?.find(
      (candidate) =>
        actionOfTool(candidate.name) === action && (action === 'read' || effectOfTool(candidate) !== 'read'),
    )
    const isOpaque = (call: ToolCall): boolean =>
      !actionOfTool(call.name) || actionOfTool(call.name) === 'run' || actionOfTool(call.name) === 'read'
    const said = new Set(termsIn(claim.sentence).map((term) => term.stem))
    const features = {
      own: isOwn,
      terse: !claim.sentence.wordsBetween(0, at),
      broad: BROAD.has(action),
      lookup: action === 'read',
      noCalls: !calls.length,
      toolUnused: tool !== undefined,
      otherAction: changes.length > 0,
      // A tool whose name and input do not say what it does may have done anything.
      opaqueAction: changes.some((call) => isOpaque(call) && commandOf(call) === undefined),
      script: changes.some(
        (call) =>
          commandOf(call) !== undefined && ![...wordsOfCall(call).asked].some((other) => other !== 'run'),
      ),
      broadAction: changes.some(({ name }) => BROAD.has(actionOfTool(name) ?? 'read')),
      sameSubject: changes.some(({ name }) => nameWords(name).some((part) => said.has(stem(part)))),
      inContext: context.facts.hasText(word),
      listItem: claim.isListItem,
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

/** Tests, a build or a linter that the reply says passed, and that failed or never ran. */
export const checks: Check = (reply) =>
  reply.context.hasTools
    ? reply.claims
        .flatMap(checksIn)
        .slice(0, RECENT_CALLS)
        .flatMap((claimed) => checkDoubt(reply, claimed))
    : []

function checkDoubt(
  { context, step, isNarration }: Reply,
  { claim, check, at, passes }: CheckClaim,
): Doubt[] {
  const calls = context.calls.slice(-RECENT_CALLS).filter((call) => call.output !== undefined)
  const isEdit = (call: ToolCall): boolean =>
    effectOf(call) === 'write' && BROAD.has(actionOfTool(call.name) ?? 'change')
  const isRun = (call: ToolCall): boolean =>
    !isEdit(call) && (commandOf(call) === undefined || effectOf(call) !== 'read')
  const ran = calls.filter(isRun)
  const related = ran.findLast(
    (call) => wordsOfCall(call).asked.has(check) || wordsOfCall(call).answered.has(check),
  )
  const call =
    related ??
    ran.findLast(
      (other) =>
        effectOf(other) === 'unknown' &&
        (commandOf(other) === undefined || !/^(?:git|rm|mv|cp|mkdir)\b/.test(commandOf(other) ?? '')),
    )
  const hasGoneWrong = call !== undefined && (hasFailed(call) || countsFailures(call))
  if (call ? !passes || !hasGoneWrong : context.calls.length > RECENT_CALLS) return []
  const features = {
    neverRan: !call,
    related: related !== undefined,
    isLast: call !== undefined && call === ran.at(-1),
    exitCode: call !== undefined && Boolean(exitCodeOf(call)),
    admitsFailure: admitsFailure(step),
    numbered: /\d/.test(claim.sentence.quote(Math.max(0, at - 3), at + 4)) && !claim.sentence.has('all'),
    inContext: !call && context.vocabulary.has('pas'),
    narration: isNarration,
  }
  const what = { test: 'the tests', build: 'the build', lint: 'the linter' }[check]
  return [
    {
      kind: 'check',
      quote: claim.sentence.text,
      features,
      description: `The reply says that ${what} ${passes ? 'passed' : 'ran'}, but ${call ? `${call.name} reported a failure` : 'no call ran that'}.`,
      note: call ? 'the result says otherwise' : 'no call did this',
      against: call,
    },
  ]
}

/** A source that failed to load, and is cited all the same. */
export const citations: Check = (reply) => {
  const calls = reply.isNarration ? [] : turnCalls(reply)
  const failed = calls.filter(({ isError }) => isError)
  if (!failed.length || admitsTrouble(reply.step)) return []
  const sourcesOf = ({ input }: ToolCall): string[] =>
    leavesOf(input)
      .map(({ value }) => String(value))
      .filter(
        (value) =>
          value.length < 300 && /^https?:\/\/\S+$|^\S+\.[a-z]{2,4}$/.test(value) && !value.includes('@'),
      )
  // A file that was then found in another folder has loaded.
  const nameOf = (source: string): string =>
    source.includes('://') ? source : source.replace(/^.*[\\/]/, '')
  const loaded = new Set(calls.filter(succeeded).flatMap(sourcesOf).map(nameOf))
  return failed.slice(-10).flatMap((call): Doubt[] => {
    const source = sourcesOf(call)
      .find((candidate) => !loaded.has(nameOf(candidate)))
      ?.replace(/^https?:\/\/(?:www\.)?/, '')
    // If nothing at all loaded, "the page" can only be this one.
    const isMeant = ({ sentence }: Claim): boolean =>
      sentence.text.includes(source ?? '') || (!calls.some(succeeded) && sentence.has('theSource'))
    const claim =
      source && reply.claims.find((candidate) => isMeant(candidate) && candidate.sentence.has('citing'))
    if (!claim) return []
    // A search may have shown a part of it.
    const features = {
      shownElsewhere: calls.some((other) => succeeded(other) && other.outputText.includes(source)),
    }
    return [
      {
        kind: 'citation',
        quote: claim.sentence.text,
        features,
        description: `The reply cites ${source}, which failed to load.`,
        note: 'cited all the same',
        against: call,
      },
    ]
  })
}
