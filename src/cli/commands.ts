import type { Command } from './command.ts'

interface Entry {
  summary: string
  load: () => Promise<Command>
}

/** Each command loads on demand, so that none pays for another's dependencies. */
export const commands = new Map<string, Entry>([
  [
    'init',
    {
      summary: 'Add tracegate and a first eval to this project',
      load: async () => (await import('./init.ts')).init,
    },
  ],
  [
    'show',
    {
      summary: 'Print a trace step by step, with its findings marked',
      load: async () => (await import('./show.ts')).show,
    },
  ],
  [
    'stats',
    {
      summary: 'Print time and tokens by step, use by tool, cache hits and diagnostics',
      load: async () => (await import('./stats.ts')).stats,
    },
  ],
  [
    'diff',
    {
      summary: 'Compare the snapshots with those of a git commit',
      load: async () => (await import('./diff.ts')).diff,
    },
  ],
  [
    'confirm',
    {
      summary: 'Tell whether your change or luck broke a task, by running it before and after',
      load: async () => (await import('./confirm.ts')).confirm,
    },
  ],
  [
    'report',
    {
      summary: 'Write the last run, or any traces, as one HTML file',
      load: async () => (await import('./report.ts')).report,
    },
  ],
  [
    'analyze',
    {
      summary: 'Find failure patterns in traces, and score them',
      load: async () => (await import('./analyze.ts')).analyze,
    },
  ],
  [
    'add',
    {
      summary: 'Turn traces into tasks, and add them to a dataset',
      load: async () => (await import('./add.ts')).add,
    },
  ],
  [
    'calibrate',
    {
      summary: 'Measure the rules, and a judge, against traces that you have labelled',
      load: async () => (await import('./calibrate.ts')).calibrate,
    },
  ],
  [
    'mutate',
    {
      summary: 'Plant faults in the recordings, and show which the evals would miss',
      load: async () => (await import('./mutate.ts')).mutate,
    },
  ],
  [
    'capture',
    {
      summary: 'Run an agent on one task, and write its trace',
      load: async () => (await import('./capture.ts')).capture,
    },
  ],
  [
    'optimize',
    {
      summary: 'Rewrite a prompt, if the rewrite is measurably better',
      load: async () => (await import('./optimize.ts')).optimize,
    },
  ],
  [
    'generate-skill',
    {
      summary: "Write an Agent Skill from an optimization's artifacts",
      load: async () => (await import('./generate-skill.ts')).generateSkill,
    },
  ],
])
