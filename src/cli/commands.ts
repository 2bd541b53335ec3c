import type { Command } from './command.ts'

type Entry = [summary: string, load: () => Promise<{ command: Command }>]

/** Each command loads on demand, so that none pays for another's dependencies. */
export const commands: Record<string, Entry> = {
  init: ['Add tracegate and a first eval to this project', () => import('./init.ts')],
  show: ['Print a trace step by step, with its failures marked', () => import('./show.ts')],
  stats: ['Print the time, tokens and tool use of traces', () => import('./stats.ts')],
  diff: ["Show how the agent's behaviour changed since a git commit", () => import('./diff.ts')],
  confirm: ['Tell whether your change or luck broke a task (calls the model)', () => import('./confirm.ts')],
  report: ['Write the last run, or any traces, as one HTML file', () => import('./report.ts')],
  analyze: ['Find failure patterns in traces, and score them', () => import('./analyze.ts')],
  add: ['Turn traces into tasks, and add them to a dataset', () => import('./add.ts')],
  calibrate: ['Measure the rules and a judge on traces that you labelled', () => import('./calibrate.ts')],
  mutate: ['Plant faults in the recordings, and show which the evals miss', () => import('./mutate.ts')],
  capture: ['Run an agent on one task, and write its trace (calls the model)', () => import('./capture.ts')],
  optimize: ['Look for a measurably better prompt (calls the model)', () => import('./optimize.ts')],
  'generate-skill': [
    'Write an Agent Skill from the results of optimize',
    () => import('./generate-skill.ts'),
  ],
}
