// `tracegate add --generate`: a model writes the rows.
import { roomIn } from '../analysis/judge/transcript.ts'
import { appendRows, rowsIn } from '../dataset/append.ts'
import { Material } from '../generate/material.ts'
import { TaskWriter } from '../generate/task-writer.ts'
import { type ModelOptions, resolveModel } from '../providers/model.ts'
import { formatSpend } from '../report/units.ts'
import { standaloneEnvironment } from '../run/environment.ts'
import { completerFor } from '../run/standalone.ts'
import type { Run } from '../trace/view.ts'
import { isTracegateError, messageOf, TracegateError } from '../util/errors.ts'
import { displayPath } from '../util/files.ts'
import { indent, plural, printable, sections } from '../util/text.ts'
import { print, warn } from './output.ts'
import { pluginOptionsIn } from './project-config.ts'
import type { Secrets } from './secrets.ts'

const TASKS_PER_CALL = 20
/** Calls to replace the tasks that were dropped. */
const SPARE_CALLS = 2

interface Request {
  count: number
  /** From the command's flags. */
  model: ModelOptions
  maxCalls?: number
}

export async function addGenerated(
  runs: AsyncIterable<Run>,
  file: string,
  { count, model: given, maxCalls }: Request,
  secrets: Secrets,
): Promise<number> {
  // The last config is the one nearest to the dataset.
  const [project = {}] = await pluginOptionsIn(secrets.configs.toReversed(), ['budget', 'model'])
  const isGiven = Object.values(given).some(Boolean)
  const model = isGiven ? given : (project.optimize?.model ?? project.model)
  const budget = { ...project.budget, calls: maxCalls ?? project.budget?.calls }
  const environment = standaloneEnvironment({ budget, prices: project.prices, redact: secrets.redact })
  const resolved = resolveModel(model, environment.env)

  const material = new Material(roomIn(resolved) / 2)
  for await (const run of runs) material.add(secrets.hideIn(run).run)
  if (!material.sentences.length && !material.toolNames.length) {
    throw new TracegateError(
      'input',
      'These traces have no prompt and no tools to write tasks for. Record one task of your eval, and pass its snapshot to this command.',
    )
  }
  if (material.lacksResults) {
    throw new TracegateError(
      'input',
      'These recordings hold no tool results, so new tasks could only use made-up data. Record a task in which the agent calls a tool.',
    )
  }
  const writer = new TaskWriter(material, rowsIn(file), secrets.redactor())
  const complete = completerFor(model, environment)
  const calls = Math.ceil(count / TASKS_PER_CALL) + SPARE_CALLS
  warn(`Asking "${resolved.id}" for ${plural(count, 'task')}, in at most ${plural(calls, 'call')}.`)

  let added = 0
  let problem = 'The model wrote no more tasks that could be used.'
  for (let call = 0; call < calls && added < count; call++) {
    try {
      const rows = await writer.write(Math.min(count - added, TASKS_PER_CALL), complete)
      // Saved at once, since they are paid for.
      if (rows.length) added += appendRows(file, rows).length
    } catch (error) {
      const isUnreadable = isTracegateError(error, 'unreadable-reply')
      if (!added && !isUnreadable) throw error
      problem = isUnreadable ? `The model's reply could not be read: ${messageOf(error)}.` : messageOf(error)
      if (!isUnreadable) break
    }
  }

  const { instructions, background, tools } = writer.gaps
  const listed = (lead: string, items: string[]): string | false =>
    items.length > 0 && `${lead}\n${indent(items.map((item) => `- ${item}`).join('\n'))}`
  const report = sections(
    `Added ${plural(added, 'task')} to ${displayPath(file)} (${formatSpend(environment.limits.spent)}).`,
    added > 0 && 'A model wrote them, so read them before you commit. The judge checks each "should".',
    added < count && `That is ${count - added} short of ${count}. ${problem}`,
    listed('Dropped:', writer.dropped),
    listed('Tools that no new task needs:', tools),
    background > 0 && `The model found nothing to test in ${plural(background, 'sentence')} of the prompt.`,
    listed('Instructions that no task covers:', instructions) || 'Every instruction has a task.',
  )
  await print(printable(secrets.redactor().text(report)))
  return added < count ? 1 : 0
}
