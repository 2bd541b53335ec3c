export type { OptimizeSettings } from '../optimize/options.ts'
export { generateSkill, type SkillOptions } from '../optimize/skill.ts'
export {
  type ImproveOptions,
  improvePrompt,
  type OptimizeOptions,
  optimizePrompt,
} from '../optimize/standalone.ts'
export type {
  Confirmation,
  Edit,
  EvaluateRequest,
  Evaluation,
  Iteration,
  OptimizeResult,
  Proposal,
  Propose,
  ProposeRequest,
  Shortfall,
  StopReason,
} from '../optimize/types.ts'
export { captureTrace } from '../run/standalone.ts'
export * from './shared.ts'
