import { isObject, type Json, type JsonObject, tryParseJson } from '../util/json.ts'

const HEAD_LENGTH = 200
const MAX_PARSED_LENGTH = 4000

const ERROR_OPENING =
  /^(?:(?:error|exception|fatal|failed|failure)(?:\s*[:!-]|\s+(?:to|executing|calling|while|occurred)\b| [45]\d\d\b|\.?$)|\[error\]|<(?:tool_use_)?error>|an? (?:\w+ )?error (?:has )?occurred|traceback \(most recent|(?:permission|access|tool (?:call )?execution) denied|(?:[\w#-]+ ){0,3}not found(?:[.:]|$)|(?:\w+ )?(?:request|operation|command|connection|tool|call) (?:failed|timed out|refused)|错误|[\u4e00-\u9fff]{0,4}失败(?:[:：，。]|$))/i
/** Ordinary documents often start with these words, so they count only in a short, one-line result. */
const SHORT_ERROR =
  /^(?:(?:unable to|could not|cannot|no such|invalid|rate limit(?:ed| exceeded)|timed out) ?.{0,100}|(?:unauthorized|forbidden|timeout|service unavailable|internal server error|too many requests)(?:[.:].{0,100})?|.{0,20}(?:不存在|超时|权限不足)。?)$/i
const ERROR_CLASS = /^(?:[A-Z][A-Za-z]{0,40})(?:Error|Exception|Denied|NotFound)(?::|$)/
const ERROR_CODE =
  /^(?:(?:[A-Z]+_){0,4}(?:ERROR|NOT_FOUND|DENIED|FAILED|TIMEOUT|UNAVAILABLE|FORBIDDEN|UNAUTHORIZED|RATE_LIMITED|EXCEEDED)|(?:ERR|INVALID)_[A-Z_]+|E(?:NOENT|ACCES|PERM|TIMEDOUT|CONN[A-Z]+))(?::|$| [-(])/
const HTTP_FAILURE =
  /^(?:HTTP(?:\/[\d.]+)? [45]\d\d\b|[45]\d\d:? (?:bad|unauthorized|forbidden|not|conflict|too many|internal|service|gateway|request)\b)/i
const ERROR_TEXTS = [ERROR_OPENING, SHORT_ERROR, ERROR_CLASS, ERROR_CODE, HTTP_FAILURE]
const ERROR_FIELD = /rror|false|"(?:status|statusCode|code)": ?[45]/

const READS_TEXT =
  /(?:^|_|-)(?:cat|tail|head)$|(?:read|view|open|get|show|tail|fetch).{0,20}(?:file|log)|^(?:read|view)$/i
const ABOUT_ACCESS =
  /\b(?:file|path|director|read|open|found|exist|permission|denied|access|ENOENT|EACCES|argument|param|tool)/i
/** A time, or a place in a source file. */
const LOGGED = /\d\d:\d\d|\w\.\w{1,4}:\d|\bline \d/

/** Whether a tool reported a failure by returning it, as in `FILE_NOT_FOUND` or `{ error }`. */
export function looksLikeError(output: Json | undefined, call?: { name: string }): boolean {
  if (isObject(output)) return isErrorObject(output)
  if (typeof output !== 'string') return false
  const head = output.slice(0, HEAD_LENGTH).trim()
  // Some SDKs write every result as JSON, text included.
  if (head.startsWith('"') && output.length <= MAX_PARSED_LENGTH)
    return looksLikeError(tryParseJson(output), call)
  if (!head.startsWith('{'))
    return ERROR_TEXTS.some((pattern) => pattern.test(head)) && !(call && isFileText(output, call.name))
  const parsed =
    output.length <= MAX_PARSED_LENGTH && ERROR_FIELD.test(output) ? tryParseJson(output) : undefined
  return isObject(parsed) && isErrorObject(parsed)
}

/**
 * Whether output that looks like an error is really the content of a file that `tool` read. A real read error mentions
 * the file or access in its first line, or is a single line that doesn't look like a log entry.
 */
function isFileText(output: string, tool: string): boolean {
  const [first = '', second] = output
    .slice(0, 2 * HEAD_LENGTH)
    .trim()
    .split('\n')
  if (
    !READS_TEXT.test(tool) ||
    ABOUT_ACCESS.test(first) ||
    (/^traceback/i.test(first) && ABOUT_ACCESS.test(output.slice(-HEAD_LENGTH)))
  )
    return false
  return second !== undefined || LOGGED.test(first)
}

function isErrorObject(output: JsonObject): boolean {
  const { error, errors, data, ok, success, isError, status, message } = output
  if (ok === false || success === false || isError === true || status === 'error') return true
  const code = output.statusCode ?? output.code ?? status
  const isHttpFailure = typeof code === 'number' && code >= 400 && code < 600 && typeof message === 'string'
  // A list of errors beside other fields is a report, such as a linter's.
  const isOnlyErrors =
    isFilled(errors) && typeof errors === 'object' && Object.keys(output).length === (data === null ? 2 : 1)
  return isFilled(error) || isHttpFailure || isOnlyErrors
}

const isFilled = (value: Json | undefined): boolean =>
  typeof value === 'object' && value ? Object.keys(value).length > 0 : Boolean(value)
