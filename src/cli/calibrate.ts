import { calibrationOf } from '../calibrate/calibrate.ts'
import { DEFAULT_CALLS, DEFAULT_CONCURRENCY } from '../gateway/limits.ts'
import { formatCalibration } from '../report/terminal/calibration.ts'
import { terminalOf } from '../report/terminal/terminal.ts'
import { TracegateError } from '../util/errors.ts'
import { type Flag, numberFlag } from '../util/flags.ts'
import { is, type Rule } from '../util/options.ts'
import { plural, printable } from '../util/text.ts'
import { defineCommand, EXIT_ERROR } from './command.ts'
import { MODEL_FLAGS, modelFrom } from './model-flags.ts'
import { print, printJson, warn } from './output.ts'
import { sourcesFor } from './trace-files.ts'

/** The same as the threshold of the starter eval that `init` writes. */
const DEFAULT_THRESHOLD = 70

const JUDGE_FLAGS = {
  ...MODEL_FLAGS,
  'max-calls': { value: 'N', help: `The most model calls (${DEFAULT_CALLS})` },
  concurrency: { value: 'N', help: `How many traces are judged at once (${DEFAULT_CONCURRENCY})` },
} as const satisfies Record<string, Flag>

export const calibrate = defineCommand({
  usage: 'FILE... [flags]    (files, folders, globs, or - for standard input)',
  example: 'tracegate calibrate evals/__traces__ --labels labels.csv',
  flags: {
    labels: { value: 'FILE', help: 'Labels by trace id, in place of each trace\'s own "labels"' },
    json: { help: 'Print one JSON object, with every disagreement' },
    threshold: { value: 'N', help: `Count the clean traces that score below N (${DEFAULT_THRESHOLD})` },
    judge: { help: 'Also measure a model as the judge' },
    ...JUDGE_FLAGS,
  },
  async run(sources, flags) {
    const stray = Object.keys(JUDGE_FLAGS).find((name) => name in flags)
    if (stray && !flags.judge) throw new TracegateError('config', `--${stray} needs --judge.`)
    const number = (name: 'threshold' | 'max-calls' | 'concurrency', rule: Rule, usual: number): number => {
      const value = numberFlag(name, flags[name]) ?? usual
      if (rule.accepts(value)) return value
      throw new TracegateError('config', `--${name} takes ${rule.expects}, not ${value}.`)
    }

    const calibration = await calibrationOf(sourcesFor('calibrate', sources), {
      labelsFile: flags.labels,
      threshold: number('threshold', is.score, DEFAULT_THRESHOLD),
      judge: flags.judge
        ? {
            model: modelFrom(flags),
            maxCalls: number('max-calls', is.nonNegative, DEFAULT_CALLS),
            concurrency: number('concurrency', is.count, DEFAULT_CONCURRENCY),
            announce: (text) => warn(printable(text)),
          }
        : undefined,
    })
    if (flags.json) await printJson(JSON.stringify(calibration))
    else await print(formatCalibration(calibration, terminalOf(process.stdout)))

    const failures = calibration.judge?.failures ?? []
    if (!failures.length) return 0
    warn(
      printable(
        `The judge gave no verdict on ${plural(failures.length, 'trace')}. The first: ${failures[0]?.error}`,
      ),
    )
    return EXIT_ERROR
  },
})
