import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { fieldOf } from '../agent/prompt.ts'
import { appendRows, rowsIn } from '../dataset/append.ts'
import { variablesOf } from '../dataset/dataset.ts'
import { type Question, questionOf } from '../dataset/from-trace.ts'
import { KnownTasks } from '../dataset/known-tasks.ts'
import { columnsOf, type DatasetRow } from '../dataset/rows.ts'
import { runsIn } from '../import/read-traces.ts'
import { firstOf } from '../report/groups.ts'
import { hasPlaceholder, type Redactor } from '../trace/redact.ts'
import type { Run } from '../trace/view.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath } from '../util/files.ts'
import { type JsonObject, textOf } from '../util/json.ts'
import { is } from '../util/options.ts'
import { looseKey, oneLine, plural, printable } from '../util/text.ts'
import { MAX_CALLS, MODEL_FLAGS, modelFrom } from './model-flags.ts'
import { print } from './output.ts'
import { defineTraceCommand } from './secrets.ts'
import { FILES_USAGE, filesAndOutput, sourcesFor } from './trace-files.ts'

const MAX_LISTED = 10
const ATTACHMENT = /\[\w{0,12}(?:image|audio|file|document)\w{0,12}\]/

export const command = defineTraceCommand({
  usage: `--to DATASET ${FILES_USAGE}`,
  example: 'tracegate add logs/complaint.json --to evals/support.jsonl',
  flags: {
    to: { value: 'DATASET', help: 'The .csv, .tsv, .json or .jsonl file to add to, or to create' },
    id: { value: 'TEXT', help: 'Only the traces whose id contains this text' },
    turn: {
      value: 'N',
      number: is.count,
      help: "Use the user's Nth message as the input (default: the last)",
    },
    generate: { value: 'N', number: is.count, help: "Have a model write N new tasks for the traces' agent" },
    ...MODEL_FLAGS,
    'max-calls': MAX_CALLS,
  },
  folders: ({ to }) => (to ? [dirname(resolve(to))] : []),
  async run(sources, flags, secrets) {
    const { to, id = '', turn, generate: count, 'max-calls': maxCalls } = flags
    if (!to) throw new TracegateError('config', 'Name the dataset: tracegate add FILE --to evals/tasks.jsonl')
    const file = resolve(to)
    const fix = 'Name a dataset with --to.'
    const { files, output } = await filesAndOutput(sourcesFor('add', sources), file, {
      isOwn: isDataset,
      fix,
    })
    if (!output.target) throw new TracegateError('config', `${to} is a device or a pipe. ${fix}`)

    const target = existsSync(file) ? file : output.target
    async function* chosen(): AsyncGenerator<Run> {
      for await (const run of runsIn(files)) if (secrets.hasId(run, id)) yield run
    }
    if (count) {
      const { addGenerated } = await import('./add-generated.ts')
      return addGenerated(chosen(), target, { count, model: modelFrom(flags), maxCalls }, secrets)
    }

    const questions: Question[] = []
    let passedOver = 0
    for await (const run of chosen()) {
      const question = questionOf(run, secrets.redactor(), turn)
      if (question) questions.push(question)
      else passedOver++
    }
    const lacking = turn ? `fewer than ${plural(turn, 'message')} from the user` : 'no message from the user'
    if (!questions.length) {
      const cause = passedOver
        ? `${plural(passedOver, 'trace')} with ${lacking}. See the messages with: tracegate show FILE`
        : `no trace has "${id}" in its id. List the ids with: tracegate show FILE`
      throw new TracegateError('input', `There is nothing to add: ${cause}`)
    }

    const old = rowsIn(file)
    const rows = newRows(questions, old, secrets.redactor())
    const added = rows.length ? appendRows(target, rows) : []
    const repeats = questions.length - rows.length
    const lines = [
      `Added ${plural(added.length, 'task')} to ${displayPath(file)}.`,
      ...firstOf(
        added.map(({ where }, index) => `${where}  ${describe(rows[index] ?? {})}`),
        MAX_LISTED,
      ).map((line) => `  ${line}`),
      ...(repeats ? [`Skipped ${plural(repeats, 'trace')}: already there.`] : []),
      ...(passedOver ? [`Skipped ${plural(passedOver, 'trace')} with ${lacking}.`] : []),
      ...(rows.length
        ? ['', 'Left to fill in:', ...leftToFillIn(rows, old).map((line) => `  - ${line}`)]
        : []),
    ]
    await print(printable(lines.join('\n')))
    return 0
  },
})

/** A log's records may have an `input` too, but they also have the model's `output`. */
const isDataset = (file: string): boolean =>
  rowsIn(file).every(({ cells }) => fieldOf(cells, 'input') !== undefined && typeof cells.output !== 'object')

function newRows(questions: Question[], old: DatasetRow[], redactor: Redactor): JsonObject[] {
  const known = new KnownTasks(old, redactor)
  const isNamed = !old.length || columnsOf(old).map(looseKey).includes('name')
  return questions.flatMap((question) => {
    if (known.has(question)) return []
    const { input, history } = question
    const name = known.add(question, isNamed)
    return {
      ...((isNamed || name !== input) && { name }),
      input,
      ...(history.length > 0 && { history: history.map((message) => ({ ...message })) }),
    }
  })
}

function describe({ name, input, history }: JsonObject): string {
  const earlier = Array.isArray(history) ? ` (after ${plural(history.length, 'message')})` : ''
  return oneLine(textOf(name ?? input), 70) + earlier
}

function leftToFillIn(rows: JsonObject[], old: DatasetRow[]): string[] {
  const count = (holds: (text: string) => boolean): number => rows.map(textOf).filter(holds).length
  const [hidden, attached] = [count(hasPlaceholder), count((text) => ATTACHMENT.test(text))]
  const variables = variablesOf(old)
  return [
    '"should" or "expected": what a correct run does or answers. The trace\'s own answer may be wrong, so it was not copied.',
    variables.length &&
      `${variables.map((column) => `"${column}"`).join(', ')}: as the other rows have them.`,
    hidden && `[REDACTED] in ${plural(hidden, 'task')}: put in a made-up value where the agent needs one.`,
    attached &&
      `A placeholder such as [image] in ${plural(attached, 'task')}: traces do not store attachments. Add the image as a content part.`,
    'Names, addresses and other personal data are not recognized: read the rows before you commit them.',
  ].filter((line) => typeof line === 'string')
}
