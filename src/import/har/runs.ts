import { callsIn, requestOf, toldIn } from '../../conversations/request.ts'
import { byStart, eventsOf, hasFailed, type Operation } from '../calls/operation.ts'

/**
 * Groups requests into runs, as a HAR file has no trace ids. Each new conversation of the first request's
 * agent starts a run. Any other request joins the run that it continues, or else the latest.
 */
export function runsIn(operations: Operation[]): Operation[][] {
  const runs: Operation[][] = []
  /** The latest run to hold a message, a call's id, or the two together. */
  const byKey = new Map<string, Operation[]>()
  const answered = new Set<Operation[]>()
  let firstAgent: string | undefined
  for (const call of operations.filter((operation) => operation.kind === 'model').sort(byStart)) {
    const { parts, prompt, toolNames } = requestOf(call.request)
    const said = toldIn(parts).flatMap(({ name, data }) => (name === 'user' ? `said ${data.text}` : []))
    const [asked = ''] = said
    const id = parts.at(-1)?.events.find((event) => event.name === 'tool.result')?.data.id
    const own = byKey.get(`${id} ${asked}`) ?? byKey.get(asked) ?? byKey.get(`id ${id}`)
    // Digits are ignored, so that a time or a counter in the prompt does not make it another agent's.
    const agent = `${toolNames} ${prompt.replace(/\d+/g, '0')}`
    firstAgent ??= agent
    const isAskedAgain = own && answered.has(own) && parts.length === 1
    const starts = agent === firstAgent && !call.isContinuation && (!own || isAskedAgain)

    const run = (starts ? undefined : (own ?? runs.at(-1))) ?? []
    if (run.push(call) === 1) runs.push(run)
    if (!hasFailed(call)) answered.add(run)
    // Index every message: if the agent trims its history, a later request may start with any of them.
    for (const key of said) byKey.set(key, run)
    for (const { data } of callsIn(eventsOf(call.reply)))
      byKey.set(`${data.id} ${asked}`, run).set(`id ${data.id}`, run)
  }
  // A request that was not read could belong to any run, so every run reports it.
  const unknown = operations.filter(({ kind }) => kind === 'unread').slice(0, 1)
  return runs.length ? runs.map((run) => [...run, ...unknown]) : [unknown]
}
