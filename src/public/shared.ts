// What `tracegate` and `tracegate/core` both export.

export type { Volatile } from '../agent/clock.ts'
export type { Fault } from '../agent/faults.ts'
export type { ChatMessage, ContentPart, ImagePart, LoadedImage, TextPart } from '../agent/input.ts'
export { type McpClient, type McpOptions, type McpServer, type McpTools, mcpTools } from '../agent/mcp.ts'
export type { AgentContext, AgentFunction } from '../agent/own-agent.ts'
export type { PromptFile, Vars } from '../agent/prompt.ts'
export { type Tool, type ToolContext, type ToolOptions, tool } from '../agent/tool.ts'
export type { Guard } from '../agent/tool-runner.ts'
export type { AnyTool } from '../agent/toolbox.ts'
export type { SimulatedUser, User } from '../agent/user.ts'
export { quickScore } from '../analysis/analyze.ts'
export type { DiagnosticLimits, DiagnosticName } from '../analysis/diagnostics.ts'
export type { AnalysisOptions, CustomPattern, Ignore, PatternMatch, Scorer } from '../analysis/options.ts'
export type { PatternName } from '../analysis/patterns.ts'
export type { Task } from '../analysis/task.ts'
export type {
  Analysis,
  DecidedBy,
  Diagnostic,
  Evidence,
  Finding,
  ScoreLine,
  Severity,
  Trace,
} from '../analysis/types.ts'
export type { Normalizer } from '../gateway/compare/compare.ts'
export type { HttpOptions } from '../gateway/http-options.ts'
export type { Budget } from '../gateway/limits.ts'
export type { StreamEvent } from '../gateway/snapshot-log.ts'
export type { Model, ModelOptions } from '../providers/model.ts'
export type { Price, Prices } from '../providers/prices.ts'
export type { CaptureOptions } from '../run/options.ts'
export { readTraces, type Traces } from '../run/read-traces.ts'
export { type AnalyzeOptions, analyzeTrace, type TraceWithState } from '../run/standalone.ts'
export type { Status, ToolDefinition, TraceEvent } from '../trace/events.ts'
export type { Given, Run, Step, Thinking, ToolCall, Usage } from '../trace/view.ts'
export { type ErrorCode, TracegateError } from '../util/errors.ts'
