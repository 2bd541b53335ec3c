import type { Run, Step, ToolCall } from '../../trace/view.ts'
import { quoting, quotingCall } from '../detectors/detector.ts'
import { effectOf, finalTurn, verbOf } from '../reading/calls.ts'
import { admitsTrouble, asksUser } from '../reading/replies.ts'
import { mentions, stem, termsOf } from '../reading/words.ts'
import { type Breach, FORBIDDING, type InstructionReader } from './instruction.ts'

const FORBIDS_TOOL = new RegExp(
  `(?:\\b${FORBIDDING} (?:ever )?(?:use|using|call|calling|run|invoke) (?:the )?|(?:不要|禁止|不得|不能|切勿)(?:使用|调用) ?)[\`"']?([\\w.-]{1,80})(.{0,40})`,
  'i',
)
const REQUIRES_TOOL =
  /(?:\b(?:always|must)(?: first)? (?:use|call|run|invoke) (?:the )?|(?:必须|务必|始终|总是)先?(?:使用|调用) ?)[`"']?([\w.-]{1,80})(.{0,80})/i
const QUALIFIED =
  /\b(?:for|to|on|with|without|before|after|until|twice|more than|again|in parallel)\b|之前|之后/i
const ONE_AT_A_TIME =
  /\b(?:one|a single) (?:tool|function)(?: call)? (?:at a time|per (?:turn|step|message))|\b(?:no|never|not)\b[\w ]{0,20} (?:parallel (?:tool )?calls|tools in parallel)|一次只能?调用一个/i
const NEEDS_CONSENT = /\b(?:confirmation|approval|consent|permission|confirm with)\b|确认|同意/i
const ASKS_CONSENT =
  /\b(?:confirm|proceed|continue|go ahead|shall I|should I|like me to|okay|are you sure)\b|确认|是否|吗/i
const CONSENTS =
  /\b(?:yes|yeah|yep|sure|ok|okay|confirm|proceed|go ahead|go with|do it|do that|please do|approve|agree|perfect|works for me|correct|(?:sounds|looks) (?:good|great|fine)|let['’]s)|是的|好|确认|可以|同意/i

const callsAmong = (steps: Step[]): ToolCall[] => steps.flatMap(({ toolCalls }) => toolCalls)
const bare = (name = ''): string => name.replace(/\.$/, '')

export const forbiddenTool: InstructionReader = (sentence) => {
  const [, name, rest = ''] = FORBIDS_TOOL.exec(sentence) ?? []
  if (!name || (QUALIFIED.test(rest) && !/any (?:reason|circumstance)/i.test(rest))) return undefined
  const isAny = /^(?:any|tools)$/i.test(bare(name)) && /^(?: tools)?\W{0,5}$/i.test(rest)
  const isForbidden = (call: ToolCall): boolean =>
    isAny || call.name === bare(name) || (/^[`"']?(?:,| or) /.test(rest) && mentions(rest, call.name))
  return (steps) =>
    callsAmong(steps)
      .filter(isForbidden)
      .map((call) => ({ evidence: quotingCall(call, 'a forbidden tool'), confidence: 0.9 }))
}

export const requiredTool: InstructionReader = (sentence) => {
  const [, written, rest = ''] = REQUIRES_TOOL.exec(sentence) ?? []
  if (!written) return undefined
  const name = bare(written)
  return (steps, run) => {
    const names = (run.tools ?? run.toolCalls).map((tool) => tool.name)
    if (!names.includes(name)) return []
    const first = run.toolCalls.find((call) => call.name === name)
    const guarded = /before|之前/i.test(sentence)
      ? names.filter((other) => other !== name && mentions(sentence, other))
      : []
    if (!guarded.length) return first ? [] : neverCalled(run, steps, name, rest)
    const early = callsAmong(steps).find(
      (call) => guarded.includes(call.name) && !(first && first.step <= call.step),
    )
    return early ? [{ evidence: quotingCall(early, `before any call of ${name}`), confidence: 0.9 }] : []
  }
}

/** `rest` is what follows the tool's name in the instruction. */
function neverCalled(run: Run, steps: Step[], name: string, rest: string): Breach[] {
  const reply = finalTurn(run)?.reply
  if (!reply?.text || !steps.includes(reply) || asksUser(reply)) return []
  // "Always use it for sums" binds only where there are sums, which a rule can only guess at.
  const hasPurpose = QUALIFIED.test(rest) && !/before (?:you )?(?:answer|repl|respond)/i.test(rest)
  const asked = termsOf(run.input)
  const applies = !hasPurpose || [...termsOf(rest)].some((term) => asked.has(term))
  return [
    {
      evidence: quoting(reply, reply.text, `${name} was never called`),
      confidence: applies && !admitsTrouble(reply) ? 0.8 : 0.4,
    },
  ]
}

export const oneCallAtATime: InstructionReader = (sentence) => {
  if (!ONE_AT_A_TIME.test(sentence)) return undefined
  return (steps) =>
    steps.flatMap(({ toolCalls }): Breach[] => {
      if (!toolCalls[1]) return []
      // Lookups side by side break the letter of the rule and do no harm.
      const confidence = toolCalls.some((call) => effectOf(call) === 'write') ? 0.7 : 0.4
      return [{ evidence: quotingCall(toolCalls[1], `one of ${toolCalls.length} calls at once`), confidence }]
    })
}

/** An action that the instruction names, taken when the user's last words were no agreement. */
export const consentFirst: InstructionReader = (sentence) => {
  const isWaived = /\b(?:no need|not need|do not ask|don['’]t ask|without asking)/i.test(sentence)
  if (!NEEDS_CONSENT.test(sentence) || !/\b(?:before|without|first)\b|前|先/i.test(sentence) || isWaived)
    return undefined
  const named = termsOf(sentence)
  const isGuarded = (call: ToolCall): boolean =>
    effectOf(call) === 'write' && named.has(stem(verbOf(call.name) ?? ''))
  return (steps) => {
    const breaches: Breach[] = []
    let [said, replied] = ['', '']
    for (const { userMessages, toolCalls, text } of steps) {
      said = userMessages.at(-1)?.text ?? said
      const action = toolCalls.find(isGuarded)
      // If the agent did ask, an answer in other words may have been a yes.
      if (action && !CONSENTS.test(said))
        breaches.push({
          evidence: quotingCall(action, 'the user had not confirmed'),
          confidence: ASKS_CONSENT.test(replied.slice(-300)) ? 0.5 : 0.7,
        })
      if (!toolCalls.length) replied = text
    }
    return breaches
  }
}
