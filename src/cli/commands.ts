import type { Command } from './command.ts'

interface Entry {
  summary: string
  load: () => Promise<Command>
}

/** Each command loads on demand, so that none pays for another's dependencies. */
export const commands = new Map<string, Entry>([
  [
    'analyze',
    {
      summary: 'Find failure patterns in traces, and score them',
      load: async () => (await import('./analyze.ts')).analyze,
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
