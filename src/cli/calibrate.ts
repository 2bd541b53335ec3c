import { calibrationOf } from '../calibrate/calibrate.ts'
import { formatCalibration } from '../report/terminal/calibration.ts'
import { terminalOf } from '../report/terminal/terminal.ts'
import { TracegateError } from '../util/errors.ts'
import { is } from '../util/options.ts'
import { plural, printable } from '../util/text.ts'
import { checkedNumber, EXIT_ERROR } from './command.ts'
import { JUDGE_FLAGS, judgeFrom, MODEL_FLAGS } from './model-flags.ts'
import { print, printJson, warn } from './output.ts'
import { defineTraceCommand } from './secrets.ts'
import { sourcesFor } from './trace-files.ts'

/** The same as the threshold of the starter eval that `init` writes. */
const DEFAULT_THRESHOLD = 70

export const calibrate = defineTraceCommand({
  usage: 'FILE... [flags]    (files, folders, globs, or - for standard input)',
  example: 'tracegate calibrate evals/__traces__ --labels labels.csv',
  flags: {
    labels: { value: 'FILE', help: 'Labels by trace id, in place of each trace\'s own "labels"' },
    json: { help: 'Print one JSON object, with every disagreement' },
    threshold: { value: 'N', help: `Count the clean traces that score below N (${DEFAULT_THRESHOLD})` },
    judge: { help: 'Also measure a model as the judge' },
    ...MODEL_FLAGS,
    ...JUDGE_FLAGS,
  },
  async run(sources, flags, secrets) {
    const stray = Object.keys({ ...MODEL_FLAGS, ...JUDGE_FLAGS }).find((name) => name in flags)
    if (stray && !flags.judge) throw new TracegateError('config', `--${stray} needs --judge.`)

    const calibration = await calibrationOf(sourcesFor('calibrate', sources), {
      labelsFile: flags.labels,
      hideIn: (run) => secrets.hideIn(run).run,
      threshold: checkedNumber('threshold', flags.threshold, is.score) ?? DEFAULT_THRESHOLD,
      judge: flags.judge ? judgeFrom(flags) : undefined,
    })
    // A label may quote a secret.
    for (const each of calibration.disagreements) each.labels = secrets.redactor().value(each.labels)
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
