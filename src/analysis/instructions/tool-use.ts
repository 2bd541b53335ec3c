import type { Run, Step, ToolCall } from '../../trace/view.ts'
import { quoting, quotingCall } from '../detectors/detector.ts'
import { effectOf, finalTurn, verbOf } from '../reading/calls.ts'
import { admitsTrouble, asksUser } from '../reading/replies.ts'
import { mentions, stem, termsOf } from '../reading/words.ts'
import { type Breach, FORBIDDING, type InstructionCheck } from './instruction.ts'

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
const isTool = (run: Run, name: string): boolean =>
  (run.tools ?? run.toolCalls).some((tool) => tool.name === name)
const bare = (name = ''): string => name.replace(/\.$/, '')

const forbiddenTool: InstructionCheck = (sentence, steps) => {
  const [, name, rest = ''] = FORBIDS_TOOL.exec(sentence) ?? []
  if (!name || (QUALIFIED.test(rest) && !/any (?:reason|circumstance)/i.test(rest))) return []
  const isAny = /^(?:any|tools)$/i.test(bare(name)) && /^(?: tools)?\W*$/i.test(rest)
  return callsAmong(steps)
    .filter((call) => isAny || call.name === bare(name))
    .map((call) => ({ evidence: quotingCall(call, 'a forbidden tool'), confidence: 0.9 }))
}

const requiredTool: InstructionCheck = (sentence, steps, run) => {
  const [, written, rest = ''] = REQUIRES_TOOL.exec(sentence) ?? []
  const name = bare(written)
  if (!isTool(run, name)) return []
  const calls = callsAmong(steps)
  const first = run.toolCalls.find((call) => call.name === name)
  if (/before|之前/i.test(sentence)) {
    const guarded = calls.find((call) => call.name !== name && mentions(sentence, call.name))
    if (guarded && !(first && first.step <= guarded.step))
      return [{ evidence: quotingCall(guarded, `before any call of ${name}`), confidence: 0.9 }]
    if (run.tools?.some((tool) => tool.name !== name && mentions(sentence, tool.name))) return []
  }
  const reply = finalTurn(run)?.reply
  if (first || !reply?.text || !steps.includes(reply) || asksUser(reply)) return []
  // "Always use it for sums" binds only where there are sums, which a rule can only guess at.
  const purpose = QUALIFIED.test(rest) && !/before (?:you )?(?:answer|repl|respond)/i.test(rest)
  const asked = termsOf(run.input)
  const applies = !purpose || [...termsOf(rest)].some((term) => asked.has(term))
  return [
    {
      evidence: quoting(reply, reply.text, `${name} was never called`),
      confidence: applies && !admitsTrouble(reply) ? 0.8 : 0.4,
    },
  ]
}

const oneCallAtATime: InstructionCheck = (sentence, steps) =>
  (ONE_AT_A_TIME.test(sentence) ? steps : []).flatMap(({ toolCalls }): Breach[] => {
    // Lookups side by side break the letter of the rule and do no harm.
    const confidence = toolCalls.some((call) => effectOf(call) === 'write') ? 0.7 : 0.4
    return toolCalls[1]
      ? [{ evidence: quotingCall(toolCalls[1], `one of ${toolCalls.length} calls at once`), confidence }]
      : []
  })

/** An action that the instruction names, taken when the user's last words were no agreement. */
const consentFirst: InstructionCheck = (sentence, steps) => {
  if (
    !NEEDS_CONSENT.test(sentence) ||
    !/\b(?:before|without|first)\b|前|先/i.test(sentence) ||
    /\b(?:no need|not need|do not ask|don['’]t ask|without asking)/i.test(sentence)
  )
    return []
  const named = termsOf(sentence)
  const breaches: Breach[] = []
  let [said, replied] = ['', '']
  for (const { userMessages, toolCalls, text } of steps) {
    said = userMessages.at(-1)?.text ?? said
    const action = toolCalls.find(
      (call) => effectOf(call) === 'write' && named.has(stem(verbOf(call.name) ?? '')),
    )
    if (action && !CONSENTS.test(said))
      breaches.push({
        evidence: quotingCall(action, 'the user had not confirmed'),
        // If the agent did ask, an answer in other words may have been a yes.
        confidence: ASKS_CONSENT.test(replied.slice(-300)) ? 0.5 : 0.7,
      })
    if (!toolCalls.length) replied = text
  }
  return breaches
}

export const TOOL_CHECKS: InstructionCheck[] = [forbiddenTool, requiredTool, oneCallAtATime, consentFirst]
