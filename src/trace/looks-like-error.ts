import { isObject, type Json, type JsonObject, tryParseJson } from './json.ts'

const HEAD_LENGTH = 200
const MAX_PARSED_LENGTH = 4000

const ERROR_OPENING =
  /^(?:(?:error|exception|fatal|failed|failure)(?:\s*[:!-]|\s+(?:to|executing|calling|while|occurred)\b|$)|traceback \(most recent|(?:permission|access) denied|(?:[\w-]+ ){0,2}not found(?:[.:]|$)|错误|失败)/i
const ERROR_CLASS = /^(?:[A-Z][a-z]+){1,5}(?:Error|Exception|Denied|NotFound)\b(?::|$)/
const ERROR_CODE =
  /^(?:(?:[A-Z]+_){0,4}(?:ERROR|NOT_FOUND|DENIED|FAILED|TIMEOUT|UNAVAILABLE|FORBIDDEN|UNAUTHORIZED|RATE_LIMITED|EXCEEDED)|(?:ERR|INVALID)_[A-Z_]+|E(?:NOENT|ACCES|PERM|TIMEDOUT|CONN[A-Z]+))(?::|$| [-(])/
const HTTP_FAILURE =
  /^(?:HTTP(?:\/[\d.]+)? [45]\d\d\b|[45]\d\d:? (?:bad|unauthorized|forbidden|not|conflict|too many|internal|service|gateway|request)\b)/i

/** Whether a tool reported a failure by returning it, as in `FILE_NOT_FOUND` or `{ error }`. */
export function looksLikeError(output: Json | undefined): boolean {
  if (isObject(output)) return isErrorObject(output)
  if (typeof output !== 'string') return false
  const head = output.slice(0, HEAD_LENGTH).trim()
  if (head.startsWith('{')) {
    const parsed = output.length <= MAX_PARSED_LENGTH ? tryParseJson(output) : undefined
    return isObject(parsed) && isErrorObject(parsed)
  }
  return [ERROR_OPENING, ERROR_CLASS, ERROR_CODE, HTTP_FAILURE].some((pattern) => pattern.test(head))
}

function isErrorObject({ error, ok, success, isError, status }: JsonObject): boolean {
  const hasError = isObject(error) || Array.isArray(error) ? Object.keys(error).length > 0 : Boolean(error)
  return hasError || ok === false || success === false || isError === true || status === 'error'
}
