import type { Check } from './check.ts'

export const unusedResult: Check = {
  defaultLimit: 20,
  remedy: 'Tell the agent to call a tool only when the answer needs it.',
  measure: () => [],
}
