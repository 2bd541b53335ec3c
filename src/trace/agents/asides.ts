import { unfenced } from '../../util/markdown.ts'
import type { LinkedStep } from '../steps.ts'

/** A reply much shorter or longer than the output, by this ratio, is taken for a label or a title. */
const MIN_SHARE = 0.25
const MAX_TITLE_LENGTH = 80
/** A prompt that opens by asking for a title or a label. One that only mentions a title does not. */
const ASKS_FOR_LABEL =
  /^.{0,200}?(?:\b(?:generat|writ|creat|suggest|giv|produc|mak)\w* (?:[\w,-]+ ){0,6}(?:title|headline)s?\b|\b(?:classif(?:y|ier)|categori[sz]e)\b)/is

/**
 * Sets `aside` on every step that does not lead to an answer to the user. `starts` has each turn's first step. Requests
 * don't show which reply the user saw, so the likeliest reply of each turn is chosen.
 */
export function markAsides(steps: LinkedStep[], starts: number[], output: string | undefined): void {
  const bounds = [...new Set([1, ...starts])].sort((a, b) => a - b)
  const main = new Set<LinkedStep>()
  // Work backwards, because a reply that a later answer continues must have been an answer too.
  for (let index = bounds.length - 1; index >= 0; index--) {
    const turn = steps.slice((bounds[index] ?? 1) - 1, (bounds[index + 1] ?? Infinity) - 1)
    if (turn.some((step) => main.has(step))) continue
    const answer = answerAmong(turn, index === bounds.length - 1 ? output : undefined)
    for (let step = answer; step && !main.has(step); step = step.parent) main.add(step)
  }
  for (const linked of steps) if (!main.has(linked)) linked.step.aside = true

  // Steps from before the run are stored with the first request that included them, which may be a guardrail's. Give
  // them the agent, prompt and tools of the step that continues them.
  for (const { step, given, parent } of steps.toReversed()) {
    if (!parent || parent.data.stop || parent.data.usd !== 0 || parent.step.aside !== step.aside) continue
    parent.step.agent = step.agent
    Object.assign(parent.given, { prompt: given.prompt, tools: given.tools })
  }
}

function answerAmong(turn: LinkedStep[], output: string | undefined): LinkedStep | undefined {
  // A step is not the answer if the same agent continues it, or if a later step follows up its calls.
  const passed = new Set(
    turn.map(({ step, parent }) =>
      parent?.step.agent === step.agent || parent?.step.toolCalls.some((call) => !call.server)
        ? parent
        : undefined,
    ),
  )
  const candidates = turn.filter((linked) => !linked.data.nested && !passed.has(linked))
  const longest = candidates.reduce(
    (most, { step }) => (step.within || isJson(step.text) ? most : Math.max(most, step.text.length)),
    0,
  )
  let best: { linked: LinkedStep; claim: number[] } | undefined
  for (const linked of candidates) {
    const claim = claimOf(linked, output, longest)
    const lead = claim.map((value, at) => value - (best?.claim[at] ?? -1)).find(Boolean) ?? 0
    if (lead >= 0) best = { linked, claim }
  }
  return best?.linked
}

const isJson = (text: string): boolean => /^\s*[[{]/.test(unfenced(text))

/** Scores for how likely a step is the answer, compared in order. On a tie the later step wins, as in a pipeline. */
function claimOf({ step, given, parent }: LinkedStep, output: string | undefined, longest: number): number[] {
  const text = step.text.trim()
  const share = shareOf(text, output?.trim() ?? '')
  const isProse =
    !isJson(text) &&
    text.length >= longest * MIN_SHARE &&
    (text.length > MAX_TITLE_LENGTH || /[.!?。！？](?:\s|$)/.test(text))
  const followsCalls = Boolean(parent?.step.toolCalls.length)
  // A lone tool may be a way to ask for structured output.
  const isLabel =
    (isJson(text) || text.length <= MAX_TITLE_LENGTH * 2) &&
    !followsCalls &&
    given.tools.length < 2 &&
    ASKS_FOR_LABEL.test(given.prompt || (given.messages[0]?.text ?? ''))
  // A pending call, such as one that needs approval, outranks any text except prose.
  const bulk = step.toolCalls.length ? MAX_TITLE_LENGTH + 1 : isJson(text) ? 0 : text.length
  return [
    share >= MIN_SHARE ? share : 0,
    Number(!step.within),
    Number(!isLabel),
    isProse || followsCalls ? Number.MAX_SAFE_INTEGER : bulk,
  ]
}

/** If one text contains the other, plain or JSON-escaped, the ratio of their lengths. Otherwise 0. */
function shareOf(reply: string, output: string): number {
  const [short, long] = reply.length < output.length ? [reply, output] : [output, reply]
  const isHeld = short && (long.includes(short) || long.includes(JSON.stringify(short).slice(1, -1)))
  return isHeld ? short.length / long.length : 0
}
