import type { Run, Step } from '../../trace/view.ts'
import type { Evidence } from '../types.ts'
import type { Clause } from './clauses.ts'
import type { LexemeRange } from './scope.ts'
import type { OwnSentence } from './sentences.ts'

/** A place where an instruction was broken. Its note says how. */
export interface Breach {
  evidence: Evidence
  /** True if anyone would call it a breach, and false if some fair reading would excuse it. */
  isClear: boolean
}

/** Checks the steps that an instruction governs. */
export type StepCheck = (steps: Step[], run: Run) => Breach[]

/** What is wrong with a reply. */
export interface ReplyProblem {
  quote: string
  note: string
  isDoubtful?: boolean
  /** The reply has too much of something. That counts even in a clarifying question or a refusal. */
  isExcess?: boolean
}

/** What a clause asks of a text. */
export interface Requirement {
  /** A later instruction on the same topic takes this one's place. */
  topic: string
  span: LexemeRange
  /**
   * Checks a reply, given the user's last message as `request`.
   * Absent when there is nothing to check, as in "use emojis".
   */
  faultIn?: (text: string, request: string) => ReplyProblem | undefined
  /** It asks for content, which a clarifying question or a refusal cannot be expected to have. */
  needsContent?: boolean
  /** One reply in a conversation can satisfy it. */
  isMetOnce?: boolean
  /** If the agent has tools, the requirement may be about their input, unless the clause names the reply. */
  suitsTools?: boolean
  /** It can only be about the reply, whatever else the clause speaks of. */
  isOfReply?: boolean
}

/** Finds the requirements of one kind in a clause. */
export type RequirementReader = (clause: Clause) => Requirement[]

/** Turns a sentence into a check of calls, if it is an instruction of this reader's kind. */
export type CallReader = (sentence: OwnSentence) => StepCheck | undefined
