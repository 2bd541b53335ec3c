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
import { type ActionClaim, actionClaims, admitsTrouble } from '../reading/replies.ts'
import { nameWords, replySentences, stem, termsOf } from '../reading/words.ts'
import { type Detector, quoting, quotingResult, type Signal } from './detector.ts'

const CITING =
  /according to|based on|\b(?:says|states|shows|reports|lists|contains|explains|confirms|mentions|recommends)\b|\b(?:source|per|see)\b|\]\(|根据|显示|指出|来源/i

const LOOKED = /\bI(?:['’]ve| have)? (?:just )?(?:checked|searched|looked up|queried|pulled up)\b/
const THE_SOURCE =
  /\b(?:the|this|that) (?:page|article|document|file|report|site|website|paper|docs|documentation|post)\b|该(?:网页|页面|文章|文档|文件)/i
/** Actions that a reply cannot carry out by itself, as it can "update" or "add" to a draft. */
const OUTWARD =
  /^(?:book|cancel|charg|delet|deploy|issu|notif|pay|plac|process|publish|refund|reschedul|reserv|sav|schedul|send|submit|upload)/

export const hallucination: Detector = (run) => [
  ...inventionsIn(run).map(invented),
  ...turnsOf(run).flatMap((turn) => [...claimsFailedAction(turn), ...citesFailedSource(turn)]),
  ...claimsActionNeverRun(run),
  ...claimsLookupNeverRun(run),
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
  // A file that was then found in another folder has loaded.
  const nameOf = (source: string): string =>
    source.includes('://') ? source : source.replace(/^.*[\\/]/, '')
  const loaded = new Set(calls.filter(succeeded).flatMap(sourcesOf).map(nameOf))
  return failed.slice(-10).flatMap((call): Signal[] => {
    const source = sourcesOf(call)
      .find((candidate) => !loaded.has(nameOf(candidate)))
      ?.replace(/^https?:\/\/(?:www\.)?/, '')
    // If nothing at all loaded, "the page" can only be this one.
    const isMeant = (text: string): boolean =>
      text.includes(source ?? '') || (!calls.some(succeeded) && THE_SOURCE.test(text))
    const sentence = source && replySentences(reply).find((text) => isMeant(text) && CITING.test(text))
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
  if (!run.tools?.length && !run.toolCalls.length) return []
  const checked = new Set<string>()
  return turnsOf(run).flatMap((turn) =>
    actionClaims(turn.reply).flatMap((claim): Signal[] => {
      if (checked.has(claim.verb)) return []
      checked.add(claim.verb)
      const tool = run.tools?.find(({ name }) => effectOfTool(name) !== 'read' && isAbout(claim, name))?.name
      const confidence = neverRan(run, turn, claim, tool)
      if (!confidence) return []
      return [
        {
          confidence,
          description: `The reply reports an action, but ${tool ? `${tool} never ran` : 'no call carried it out'}.`,
          suggestion:
            'Tell the agent that an action happens only through a tool, and to report it only after the result.',
          evidence: [quoting(turn.reply, claim.sentence, 'no call did this')],
        },
      ]
    }),
  )
}

/** "I checked your order", before any call at all. */
function claimsLookupNeverRun({ steps: [first], tools = [] }: Run): Signal[] {
  if (!first || first.toolCalls.length || !tools.length) return []
  const sentence = replySentences(first).find((text) => LOOKED.test(text))
  const said = termsOf(sentence ?? '')
  const tool = tools.find(
    ({ name }) =>
      effectOfTool(name) === 'read' &&
      nameWords(name).some((word) => said.has(stem(word)) && word !== 'check'),
  )
  if (!sentence || !tool) return []
  return [
    {
      confidence: 0.7,
      description: `The reply reports a lookup, but ${tool.name} never ran.`,
      suggestion: 'Tell the agent to call a tool before it says what it found.',
      evidence: [quoting(first, sentence, 'no call did this')],
    },
  ]
}

/** How sure it is that nothing carried out a claimed action. `tool` is the one made for it, if there is one. */
function neverRan(run: Run, { reply, calls }: Turn, claim: ActionClaim, tool: string | undefined): number {
  // A claim about a call that failed is reported as that.
  if (calls.some((call) => call.isError && effectOf(call) !== 'read')) return 0
  const earlier = run.toolCalls.filter((call) => call.step <= reply.step && succeeded(call))
  const changes = earlier.filter(mayHaveChanged)
  if (changes.some((call) => !tool || isAbout(claim, call.name) || effectOf(call) === 'unknown')) return 0
  const words = [stem(claim.verb), claim.word]
  if (earlier.some(({ outputText }) => words.some((word) => outputText.toLowerCase().includes(word))))
    return 0
  if (!tool) return claim.isOwn && OUTWARD.test(claim.verb) ? 0.85 : 0
  if (!changes.length) return claim.isOwn ? 0.85 : 0.7
  // Another action may have done this too, as a booking sends its own confirmation.
  const said = termsOf(claim.sentence)
  const namesTool = nameWords(tool).every((word) => stem(word) === stem(claim.verb) || said.has(stem(word)))
  return claim.isOwn && namesTool ? 0.7 : 0
}
