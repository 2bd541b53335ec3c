import type { Run } from '../../trace/view.ts'
import { definitionsText } from '../reading/schemas.ts'
import { Corpus } from './corpus.ts'

const SHORT_TEXT = 1000
const UNREADABLE = /\[\w{0,12}(?:image|audio|file|document)\w{0,12}\]|\[binary data/

/** What the agent had been told at some point of a run. It grows as the run is read. */
export class Context {
  /** The prompt, the user's messages, results, and the input of calls that worked. */
  readonly facts = new Corpus()
  /** The tools' definitions, whose values are often mere examples. */
  readonly definitions = new Corpus()

  /** The user's messages alone. */
  readonly requests = new Corpus()
  hasResults = false
  /** The most items that any one text may list. */
  longestList = 0
  /** The agent has seen something that the trace does not hold, such as an image or the task itself. */
  isPartial: boolean
  readonly hasTools: boolean

  constructor(run: Run) {
    this.isPartial = !run.prompt && !run.input
    this.hasTools = Boolean(run.tools?.length || run.toolCalls.length)
    this.definitions.add(definitionsText(run))
    this.learn(run.prompt)
  }

  learn(text: string): void {
    this.facts.add(text)
    this.longestList = Math.max(
      this.longestList,
      text.length > SHORT_TEXT ? text.length : text.split(/[,;\n，、]/).length,
    )
    this.isPartial ||= text.includes('[') && UNREADABLE.test(text)
  }
}
