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
import { oneLine, plural, printable, sections } from '../../util/text.ts'
import { iterationHunks } from '../prompt-hunks.ts'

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
  const winner = improved ? history[confirmation?.iteration ?? 0] : undefined
  const suggestions = new Map(
    history
      .flatMap(({ toolSuggestions }) => toolSuggestions)
      .map(({ tool, description }) => [tool, description]),
  )
  return sections(
    edits.map((edit) => `  ${describeEdit(edit)}`).join('\n'),
    formatColumns(header, rows, colors),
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
  )
}

function formatPasses(result: OptimizeResult, colors: Colors): string {
  const { tasks = [], accepted } = result.confirmation ?? {}
  const rows = tasks.map((row) => {
    const note = noteOn(row, result)
    return [outOf(row.before), outOf(row.after), `${oneLine(row.task, 120)}${note && ` (${note})`}`]
  })
  return formatColumns(['Before', accepted ? 'After' : 'Refused prompt', 'Task'], rows, colors)
}

/** Figures aligned on the right, and then a last column of text, which is never cut. */
function formatColumns(header: string[], rows: string[][], colors: Colors): string {
  const widths = header.map((title, at) => Math.max(title.length, ...rows.map((row) => row[at]?.length ?? 0)))
  const line = (cells: string[]): string =>
    `  ${cells.map((cell, at) => (at < cells.length - 1 ? cell.padStart(widths[at] ?? 0) : cell)).join('  ')}`
  return rows.length ? [colors.dim(line(header)), ...rows.map(line)].join('\n') : ''
}

export function formatHunks(hunks: string[][], colors: Colors): string {
  const paint = (line: string): string => {
    const text = `  ${line[0]} ${line.slice(1)}`
    return line[0] === '+' ? colors.green(text) : line[0] === '-' ? colors.red(text) : colors.dim(text)
  }
  return hunks.map((lines) => lines.map(paint).join('\n')).join(`\n${colors.dim('    …')}\n`)
}
