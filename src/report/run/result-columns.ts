import { mean } from '../../stats/basic.ts'
import { oneLine } from '../../util/text.ts'
import { tally } from '../groups.ts'
import { formatPoints, NONE } from '../units.ts'
import type { TaskRecord } from './record.ts'

const MAX_SCORER_COLUMNS = 3
const MAX_TITLE_LENGTH = 24

/**
 * The tasks that were scored. One that could not be judged is left out,
 * so that it does not look like a bad score.
 */
export const judgedOf = (tasks: TaskRecord[]): TaskRecord[] =>
  tasks.filter(({ error, trials }) => !error && trials.length)

export const scoreOf = ({ trials }: TaskRecord): number => mean(trials.map(({ score }) => score))

export interface ResultColumns {
  header: string[]
  /** For one row's tasks. The scorers that have no column go in a note. */
  of(tasks: TaskRecord[]): { cells: string[]; notes: string[] }
}

/** The columns of a table of `all`: the scorers that most tasks have, and then the pattern score. */
export function resultColumns(all: TaskRecord[]): ResultColumns {
  const names = tally(all.flatMap(({ trials }) => Object.keys(trials[0]?.scorers ?? {}))).map(
    ([name]) => name,
  )
  const columns = names.slice(0, MAX_SCORER_COLUMNS)
  const points = (values: number[]): string => (values.length ? formatPoints(mean(values)) : NONE)
  return {
    header: [...columns.map((name) => oneLine(name, MAX_TITLE_LENGTH)), 'Score'],
    of(tasks) {
      const judged = judgedOf(tasks)
      const meansOf = (name: string): number[] =>
        judged.flatMap(({ trials }) => {
          const given = trials.flatMap(({ scorers = {} }) =>
            Object.hasOwn(scorers, name) ? (scorers[name] ?? []) : [],
          )
          return given.length ? mean(given) : []
        })
      const rest = names.slice(MAX_SCORER_COLUMNS).filter((name) => meansOf(name).length)
      return {
        cells: [...columns.map((name) => points(meansOf(name))), points(judged.map(scoreOf))],
        notes: rest.length
          ? [`Scorers: ${rest.map((name) => `${name} ${points(meansOf(name))}`).join(', ')}`]
          : [],
      }
    },
  }
}
