import { textOfFile } from './records.ts'
import { chunksOf } from './sources.ts'
import { mayHoldTrace } from './trace-files.ts'

/** JSON at the start of the file or on an unindented line, or bytes that are not text, as in an archive. */
const MAY_HOLD_RECORDS = /^\s*[[{]\s*["[{]|(?:^|\n)(?:\S.*)?\{"|[\0\ufffd]/
/** Matches an HTML page or the output of `analyze --json`. Reports quote traces, but are not logs. */
const REPORT = /^(?:\s*<(?:!doctype )?html\b|\{"id":.*?,"status":"\w+","stats":\{"steps":\d)/i

/** Whether a file holds an agent's log or a trace, even a damaged one or one in a format that is not read. */
export async function looksLikeLog(path: string): Promise<boolean> {
  let start = ''
  for await (start of textOfFile(chunksOf(path))) break
  if (REPORT.test(start) || !MAY_HOLD_RECORDS.test(start)) return false
  return mayHoldTrace(path)
}
