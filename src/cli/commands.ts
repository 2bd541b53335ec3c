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
])
