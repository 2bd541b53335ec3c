import { sum } from '../../stats/basic.ts'
import { groupBy } from '../../util/group-by.ts'
import { oneLine, plural } from '../../util/text.ts'
import { firstOf } from '../groups.ts'
import { formatCost, formatCount, formatSpend, totalUsd } from '../units.ts'
import type { RunRecord } from './record.ts'

const MAX_NAMED = 5

type Unrecorded = NonNullable<RunRecord['unrecorded']>

/** Lines on what a run spent, and on its unrecorded requests, which a replay would send again. */
export function spendingOf({ tasks, spent, unrecorded = [] }: RunRecord): string[] {
  const replayed = tasks.flatMap(({ trials }) => trials.filter(({ source }) => source === 'replayed'))
  const tokens = formatCount(sum(replayed.map((trial) => trial.tokens)))
  const judged = tasks.flatMap(({ trials }) => trials.flatMap(({ defaultJudge }) => defaultJudge ?? []))
  const { unlisted, outside, recordable, unrecordable } = Object.fromEntries(
    groupBy(unrecorded, ({ reason }) => reason),
  )
  const reused = tasks.flatMap(({ trials }) => trials.flatMap((trial) => trial.reused ?? []))
  // A request that no provider recognized may still have been paid for.
  const nothing = unrecorded.length ? 'nothing that tracegate can count' : 'nothing: it called no model'
  return [
    spent &&
      (spent.calls || tasks.length || unrecorded.length) &&
      `This run spent ${spent.calls ? formatSpend(spent) : nothing}.`,
    spent &&
      judged.length &&
      `Of that, judging ${plural(judged.length, 'run')} took ${formatCount(sum(judged.map((own) => own.tokens)))} tokens, ${formatCost(totalUsd(judged))}. To turn the judge off, set judge: false.`,
    reused.length && savingOf(reused),
    replayed.length &&
      `The replayed recordings once took ${tokens} tokens, ${formatCost(totalUsd(replayed))}.`,
    recordable &&
      `CI will refuse ${requestsTo(recordable)}. To replay a host, add http: { record: ${hostsOf(recordable)} } to the plugin and run with -u. To keep sending to it, use "allow" in place of "record".`,
    unrecordable &&
      `CI will refuse ${requestsTo(unrecordable)}, which no snapshot can hold. To keep sending, add http: { allow: ${hostsOf(unrecordable)} } to the plugin.`,
    unlisted &&
      `Sent, and not recorded: ${requestsTo(unlisted)}. List a host in http.record to replay it, or in http.allow to keep sending.`,
    outside && `Sent to a model outside any run, and not recorded: ${requestsTo(outside)}.`,
  ].filter((line) => typeof line === 'string')
}

function savingOf(reused: { calls: number; usd?: number }[]): string {
  const usd = totalUsd(reused)
  const calls = plural(sum(reused.map((own) => own.calls)), 'call')
  return `Reused ${calls} from the old snapshots${usd === undefined ? '' : `, which saved ${formatCost(usd)}`}.`
}

function requestsTo(entries: Unrecorded): string {
  const byHost = [...groupBy(entries, ({ host }) => host)].map(
    ([host, ofHost]) =>
      `${plural(sum(ofHost.map(({ count }) => count)), 'request')} to ${oneLine(host, 100)}`,
  )
  return firstOf(byHost, MAX_NAMED).join(', ')
}

function hostsOf(entries: Unrecorded): string {
  const hosts = new Set(entries.map(({ host }) => `'${oneLine(host.replace(/:\d+$/, ''), 100)}'`))
  return `[${[...hosts].join(', ')}]`
}
