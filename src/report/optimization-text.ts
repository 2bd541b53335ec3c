import { structuredPatch } from 'diff'
import type { Colors } from 'picocolors/types.js'
import { describeOutcome, describeStop, signed } from '../optimize/outcome-text.ts'
import type { Iteration, OptimizeResult } from '../optimize/types.ts'
import { oneLine, plural, printable } from '../util/text.ts'

/** One line of progress, and its warnings. */
export function formatIteration({ iteration, outcome, score, change, warnings }: Iteration): string {
  const figures = score === undefined ? '' : `, score ${score.toFixed(1)} (${signed(change ?? 0)})`
  return [
    `Iteration ${iteration}: ${outcome}${figures}`,
    ...warnings.map((warning) => `  Warning: ${oneLine(warning, 200)}`),
  ].join('\n')
}

/** The table by iteration, the verdict, and the diff of the rewrite that went to confirmation. */
export function formatOptimization(result: OptimizeResult, colors: Colors): string {
  const { history, confirmation, improved, original, heldOut } = result
  const header = ['Iteration', 'Parent', 'Score', 'Change', 'Passed', 'Outcome']
  const rows = history.map(({ iteration, parent, score, change, results, outcome }) => [
    String(iteration),
    String(parent ?? ''),
    score?.toFixed(1) ?? '',
    change === undefined ? '' : signed(change),
    results.length ? `${results.filter(({ passed }) => passed).length}/${results.length}` : '',
    outcome,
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
    rows.length > 0 && [colors.dim(line(header)), ...rows.map(line)].join('\n'),
    `${describeStop(result.stopReason)}\n${plural(result.evaluations, 'run')} in all, ${plural(heldOut.length, 'task')} held out.`,
    (improved ? colors.green : colors.yellow)(printable(describeOutcome(result))),
    winner && formatPromptDiff(original, winner.prompt, colors),
    winner?.changes
      .map(({ change, reason }) => `  * ${oneLine(change, 200)}${reason && `: ${oneLine(reason, 200)}`}`)
      .join('\n'),
    [...suggestions]
      .map(
        ([tool, description]) =>
          `Suggested description for ${oneLine(tool, 60)}: ${oneLine(description, 300)}`,
      )
      .join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n')
}

/** The changed stretches of a prompt. Each line starts with `+`, `-` or a space. */
export function promptHunks(before: string, after: string): string[][] {
  const { hunks } = structuredPatch(
    '',
    '',
    printable(`${before.trimEnd()}\n`),
    printable(`${after.trimEnd()}\n`),
    '',
    '',
    { context: 2 },
  )
  return hunks.map(({ lines }) => lines)
}

export function formatPromptDiff(before: string, after: string, colors: Colors): string {
  const paint = (line: string): string => {
    const text = `  ${line[0]} ${line.slice(1)}`
    return line[0] === '+' ? colors.green(text) : line[0] === '-' ? colors.red(text) : colors.dim(text)
  }
  return promptHunks(before, after)
    .map((lines) => lines.map(paint).join('\n'))
    .join(`\n${colors.dim('    …')}\n`)
}
