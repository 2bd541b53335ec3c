import type { Colors } from 'picocolors/types.js'
import { shownName } from '../../optimize/candidate.ts'
import {
  describeEdit,
  describeOutcome,
  describePasses,
  describeStop,
  noteOn,
  outOf,
  signed,
} from '../../optimize/outcome-text.ts'
import { lineage } from '../../optimize/results.ts'
import type { Iteration, OptimizeResult } from '../../optimize/types.ts'
import { oneLine, plural, printable } from '../../util/text.ts'
import { iterationHunks, promptHunks } from '../prompt-hunks.ts'

/** One line of progress, and its warnings. */
export function formatIteration(made: Iteration): string {
  const { iteration, score, change, warnings } = made
  const figures =
    score === undefined ? '' : `, ${describePasses(made)}, score ${score.toFixed(1)} (${signed(change ?? 0)})`
  return [
    `Iteration ${iteration}: ${outcomeOf(made)}${figures}`,
    ...warnings.map((warning) => `  Warning: ${oneLine(warning, 200)}`),
  ].join('\n')
}

function outcomeOf(iteration: Iteration): string {
  const what = [shownName(iteration), iteration.edit].filter(Boolean).join(' ')
  return what ? `${iteration.outcome} (${oneLine(what, 200)})` : iteration.outcome
}

/** The table by iteration, the verdict, the diff of the accepted prompt, and each task's passes. */
export function formatOptimization(result: OptimizeResult, colors: Colors): string {
  const { history, confirmation, improved, heldOut, edits = [] } = result
  const header = ['Iteration', 'Parent', 'Passed', 'Score', 'Change', 'Outcome']
  const rows = history.map(({ iteration, parent, score, change, results }) => [
    String(iteration),
    String(parent ?? ''),
    results.length ? `${results.filter(({ passed }) => passed).length}/${results.length}` : '',
    score?.toFixed(1) ?? '',
    change === undefined ? '' : signed(change),
    outcomeOf(history[iteration] as Iteration),
  ])
  const line = (cells: string[]): string =>
    `  ${cells.map((cell, column) => (column === cells.length - 1 ? cell : cell.padStart(header[column]?.length ?? 0))).join('  ')}`

  const winner = improved ? history[confirmation?.iteration ?? 0] : undefined
  const suggestions = new Map(
    history
      .flatMap(({ toolSuggestions }) => toolSuggestions)
      .map(({ tool, description }) => [tool, description]),
  )
  return [
    edits.map((edit) => `  ${describeEdit(edit)}`).join('\n'),
    rows.length > 0 && [colors.dim(line(header)), ...rows.map(line)].join('\n'),
    `${describeStop(result.stopReason)}\n${plural(result.evaluations, 'run')} in all, ${plural(heldOut.length, 'task')} held out.`,
    (improved ? colors.green : colors.yellow)(printable(describeOutcome(result))),
    winner && formatHunks(iterationHunks(history[0] as Iteration, winner), colors),
    lineage(history, winner)
      .flatMap(({ changes }) => changes)
      .map(({ change, reason }) => `  * ${oneLine(change, 200)}${reason && `: ${oneLine(reason, 200)}`}`)
      .join('\n'),
    [...suggestions]
      .map(
        ([tool, description]) =>
          `Suggested description for ${oneLine(tool, 60)}: ${oneLine(description, 300)}`,
      )
      .join('\n'),
    formatPasses(result, colors),
  ]
    .filter(Boolean)
    .join('\n\n')
}

function formatPasses(result: OptimizeResult, colors: Colors): string {
  const { tasks = [], accepted } = result.confirmation ?? {}
  if (!tasks.length) return ''
  const rows = [
    ['Before', accepted ? 'After' : 'Refused prompt', 'Task'],
    ...tasks.map((row) => {
      const note = noteOn(row, result)
      return [outOf(row.before), outOf(row.after), `${oneLine(row.task, 120)}${note && ` (${note})`}`]
    }),
  ]
  const widths = [0, 1].map((column) => Math.max(...rows.map((cells) => cells[column]?.length ?? 0)))
  const [header = '', ...lines] = rows.map(
    (cells) => `  ${cells.map((cell, column) => cell.padStart(widths[column] ?? 0)).join('  ')}`,
  )
  return [colors.dim(header), ...lines].join('\n')
}

export function formatPromptDiff(before: string, after: string, colors: Colors): string {
  return formatHunks(promptHunks(before, after), colors)
}

function formatHunks(hunks: string[][], colors: Colors): string {
  const paint = (line: string): string => {
    const text = `  ${line[0]} ${line.slice(1)}`
    return line[0] === '+' ? colors.green(text) : line[0] === '-' ? colors.red(text) : colors.dim(text)
  }
  return hunks.map((lines) => lines.map(paint).join('\n')).join(`\n${colors.dim('    …')}\n`)
}
