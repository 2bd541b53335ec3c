import { hasPlaceholder } from '../../trace/placeholders.ts'
import { asObject, isObject, type Json } from '../../util/json.ts'
import { answeredCalls, expectTrajectory, withData, withEvents } from '../calls.ts'
import { expectTrace } from '../code.ts'
import { type LeafAtPath, leavesOf, withLeaf } from '../leaves.ts'
import { otherFigure, otherIdentifier, otherName } from '../other-value.ts'
import type { Mutator } from '../types.ts'

/** A longer argument is prose or code, which nobody asserts word for word. */
const MAX_LENGTH = 80

export const changedArgument: Mutator = {
  fault: 'changed_argument',
  changes: 'calls',
  places: ({ run }) =>
    answeredCalls(run).flatMap(({ name, input, made }) =>
      (isObject(input) ? leavesOf(input) : []).flatMap(({ path, value }) => {
        if (String(value).length > MAX_LENGTH || hasPlaceholder(String(value))) return []
        return () => {
          const key = String(path[0])
          const { schema } = run.tools?.find((tool) => tool.name === name) ?? {}
          const other = otherThan(value, asObject(asObject(schema?.properties)[key]).enum)
          return {
            run: withEvents(run, [
              [made, [withData(made, { input: withLeaf(input, { path, value: other }) })]],
            ]),
            description: `${name} is called with ${path.join('.')} ${JSON.stringify(other)} in place of ${JSON.stringify(value)}`,
            assertions: [
              expectTrace('toHaveCalledTool', name, { [key]: asObject(input)[key] }),
              expectTrace('toHaveCalledTool', name, input),
              ...expectTrajectory(run),
            ],
          }
        }
      }),
    ),
}

/** A different value that the tool would probably still accept. */
function otherThan(value: LeafAtPath['value'], choices: Json | undefined): LeafAtPath['value'] {
  const choice = leavesOf(choices).find((other) => other.value !== value)
  if (choice) return choice.value
  if (typeof value === 'boolean') return !value
  if (typeof value === 'number') return Number(otherFigure(String(value)))
  return /\d/.test(value) ? otherIdentifier(value) : value.replace(/\p{L}+|$/u, otherName(value, value))
}
