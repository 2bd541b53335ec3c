import { calibrationOf } from '../calibrate/calibrate.ts'
import { formatCalibration } from '../report/terminal/calibration.ts'
import { terminalOf } from '../report/terminal/terminal.ts'
import { is } from '../util/options.ts'
import { plural } from '../util/text.ts'
import { checkNeeds, EXIT_ERROR } from './command.ts'
import { JUDGE_FLAGS, judgeFrom, MODEL_FLAGS } from './model-flags.ts'
import { print, printJson, warn } from './output.ts'
import { defineTraceCommand } from './secrets.ts'
import { FILES_USAGE, sourcesFor } from './trace-files.ts'

const DEFAULT_THRESHOLD = 70

export const command = defineTraceCommand({
  usage: FILES_USAGE,
  example: 'tracegate calibrate evals/__traces__ --labels labels.csv',
  flags: {
    labels: { value: 'FILE', help: 'A table of labels by trace id (default: each trace\'s own "labels")' },
    json: { help: 'Print one JSON object, with every disagreement' },
    threshold: { value: 'N', number: is.score, help: `The passing score (default: ${DEFAULT_THRESHOLD})` },
    judge: { help: 'Also measure a model as the judge' },
    ...MODEL_FLAGS,
    ...JUDGE_FLAGS,
  },
  async run(sources, flags, secrets) {
    checkNeeds(flags, { ...MODEL_FLAGS, ...JUDGE_FLAGS }, 'judge')
    const calibration = await calibrationOf(sourcesFor('calibrate', sources), {
      labelsFile: flags.labels,
      hideIn: (run) => secrets.hideIn(run).run,
      threshold: flags.threshold ?? DEFAULT_THRESHOLD,
      judge: flags.judge ? judgeFrom(flags) : undefined,
    })
    // A label may quote a secret.
    for (const each of calibration.disagreements) each.labels = secrets.redactor().value(each.labels)
    if (flags.json) await printJson(JSON.stringify(calibration))
    else await print(formatCalibration(calibration, terminalOf(process.stdout)))

    const failures = calibration.judge?.failures ?? []
    if (!failures.length) return 0
    warn(`The judge gave no verdict on ${plural(failures.length, 'trace')}. The first: ${failures[0]?.error}`)
    return EXIT_ERROR
  },
})
