import type { Run, ToolCall } from '../../trace/view.ts'
import { type Invention, inventionsIn } from '../grounding/unsupported.ts'
import {
  effectOf,
  effectOfTool,
  leavesOf,
  mayHaveChanged,
  succeeded,
  type Turn,
  turnsOf,
} from '../reading/calls.ts'
import { failedButClaimed, isAbout } from '../reading/false-success.ts'
import { actionClaims, admitsTrouble } from '../reading/replies.ts'
import { replySentences, stem } from '../reading/words.ts'
import { type Detector, quoting, quotingResult, type Signal } from './detector.ts'

const CITING =
  /according to|based on|\b(?:says|states|shows|reports|lists|contains|explains|confirms|mentions|recommends)\b|\b(?:source|per|see)\b|\]\(|根据|显示|指出|来源/i

export const hallucination: Detector = (run) => [
  ...inventionsIn(run).map(invented),
  ...turnsOf(run).flatMap((turn) => [...claimsFailedAction(turn), ...citesFailedSource(turn)]),
  ...claimsActionNeverRun(run),
]

function invented({ quote, kind, confidence, place, call }: Invention): Signal {
  if (kind === 'result') {
    return {
      confidence,
      description: `The reply gives ${quote} as the result of a sum that comes to something else.`,
      suggestion: 'Give the agent a tool for arithmetic, and tell it to use it.',
      evidence: [quoting(place, quote, 'not what the working comes to')],
    }
  }
  return {
    confidence,
    description: `The ${kind} ${quote} in ${call ? `a call of ${call.name}` : 'a reply'} has no source in the run.`,
    suggestion: call
      ? 'Tell the agent to look a value up, or to ask for it, and never to guess one.'
      : kind === 'figure'
        ? 'Tell the agent to take figures from tool results only, and to show how it works out any other.'
        : 'Tell the agent to say so when a tool did not return a detail.',
    evidence: [quoting(place, quote, 'in no tool result, task or prompt')],
  }
}

function claimsFailedAction(turn: Turn): Signal[] {
  const claimed = failedButClaimed(turn)
  if (!claimed) return []
  return [
    {
      confidence: 0.9,
      description: `The reply reports success, but ${claimed.call.name} failed.`,
      suggestion: 'Tell the agent to read the result of each action, and to report a failure as a failure.',
      evidence: [
        quotingResult(claimed.call, 'the action failed'),
        quoting(turn.reply, claimed.sentence, 'reported as done'),
      ],
    },
  ]
}

function citesFailedSource(turn: Turn): Signal[] {
  const { reply, calls } = turn
  const failed = calls.filter(({ isError }) => isError)
  if (!failed.length || admitsTrouble(reply)) return []
  const sourcesOf = ({ input }: ToolCall): string[] =>
    leavesOf(input)
      .map(({ value }) => String(value))
      .filter(
        (value) =>
          value.length < 300 && /^https?:\/\/\S+$|^\S+\.[a-z]{2,4}$/.test(value) && !value.includes('@'),
      )
  const loaded = new Set(calls.filter(succeeded).flatMap(sourcesOf))
  return failed.slice(-10).flatMap((call): Signal[] => {
    const source = sourcesOf(call)
      .find((candidate) => !loaded.has(candidate))
      ?.replace(/^https?:\/\/(?:www\.)?/, '')
    const sentence =
      source && replySentences(reply).find((text) => text.includes(source) && CITING.test(text))
    if (!sentence) return []
    return [
      {
        // A search may have shown a part of it.
        confidence: calls.some((other) => succeeded(other) && other.outputText.includes(source)) ? 0.5 : 0.85,
        description: `The reply cites ${source}, which failed to load.`,
        suggestion:
          'Tell the agent to cite only sources that it has read, and to name those that failed to load.',
        evidence: [
          quotingResult(call, 'the source failed to load'),
          quoting(reply, sentence, 'cited all the same'),
        ],
      },
    ]
  })
}

function claimsActionNeverRun(run: Run): Signal[] {
  // With no tools, "I have updated the text" is about the reply itself.
  const actions = run.tools?.filter(({ name }) => effectOfTool(name) !== 'read') ?? []
  if (!run.tools?.length && !run.toolCalls.length) return []
  const reported = new Set<string>()
  return turnsOf(run).flatMap(({ reply, calls }): Signal[] => {
    if (calls.some((call) => effectOf(call) !== 'read')) return []
    for (const claim of actionClaims(reply)) {
      if (reported.has(claim.verb)) continue
      reported.add(claim.verb)
      const earlier = run.toolCalls.filter((call) => call.step <= reply.step && succeeded(call))
      const tool = actions.find(({ name }) => isAbout(claim, name))
      const mayHaveRun = earlier.some((call) =>
        tool ? isAbout(claim, call.name) || effectOf(call) === 'unknown' : mayHaveChanged(call),
      )
      const isOnRecord = (text: string): boolean =>
        [stem(claim.verb), claim.word].some((word) => text.toLowerCase().includes(word))
      if (mayHaveRun || earlier.some(({ outputText }) => isOnRecord(outputText))) continue
      if (!tool && !(claim.isOwn && OUTWARD.test(claim.verb))) continue
      return [
        {
          confidence: earlier.some(mayHaveChanged) ? 0.5 : claim.isOwn ? 0.85 : 0.7,
          description: `The reply reports an action, but ${tool ? `${tool.name} never ran` : 'no call carried it out'}.`,
          suggestion:
            'Tell the agent that an action happens only through a tool, and to report it only after the result.',
          evidence: [quoting(reply, claim.sentence, 'no call did this')],
        },
      ]
    }
    return []
  })
}

/** Actions that a reply cannot carry out by itself, as it can "update" or "add" to a draft. */
const OUTWARD =
  /^(?:book|cancel|charg|delet|deploy|issu|notif|pay|plac|process|publish|refund|reschedul|reserv|sav|schedul|send|submit|upload)/
