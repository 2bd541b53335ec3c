import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { analyzeOffline } from '../../src/analysis/analyze.ts'
import { tryParseJson } from '../../src/util/json.ts'
import { imported } from '../helpers/runs.ts'

export const SAMPLES = readdirSync(join(import.meta.dirname, 'samples'), { withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map(({ name }) => name)

export const textOfLog = (path) => readFileSync(join(import.meta.dirname, path), 'utf8')
export const runsOfLog = (path) => imported(textOfLog(path))

/** What must not depend on the form in which a run was saved. */
export function outlineOf(run) {
  return {
    status: run.status,
    input: run.input,
    output: run.output,
    steps: run.steps.map(({ text, toolCalls }) => ({
      text,
      calls: toolCalls.map(({ name, input, outputText, isError }) => ({
        name,
        input,
        isError,
        // SDKs differ in how they write a result as text.
        output: tryParseJson(outputText) ?? outputText.replace(/^(?:Error: )+/, 'Error: '),
      })),
    })),
    findings: analyzeOffline(run).findings.map(({ pattern, evidence }) => [pattern, evidence.at(-1).quote]),
    unread: run.unread,
  }
}
