import type { MatcherState } from 'vitest'
import type { ToolCall } from '../../../trace/view.ts'
import { TracegateError } from '../../../util/errors.ts'
import { textOf } from '../../../util/json.ts'
import { checkOptions, is } from '../../../util/options.ts'
import { oneLine } from '../../../util/text.ts'
import { checkInput, hasInput } from './called-tool.ts'
import { type Fits, type Pairs, pairByStep, pairFreely, range } from './pairing.ts'
import { checkToolName, type MatcherResult, traceOf } from './received.ts'

export interface ExpectedCall {
  name: string
  /** The call has at least this input. It may hold asymmetric matchers. */
  input?: unknown
}

const MODES = {
  strict: 'exactly these calls, in this order',
  unordered: 'exactly these calls, in any order',
  subset: 'no call outside this list',
  superset: 'at least these calls',
}

export interface TrajectoryOptions {
  /** `strict`, the default; `unordered`; `subset`, no call outside the list; or `superset`, at least these. */
  mode?: keyof typeof MODES
}

/** The indexes of an expected call and an actual one. Either may be missing. */
type Row = [wanted: number | undefined, made: number | undefined]

const NAME = 'toMatchTrajectory'
const MAX_ROWS_SHOWN = 40

export function toMatchTrajectory(
  this: MatcherState,
  received: unknown,
  calls: readonly (string | ExpectedCall)[],
  options: TrajectoryOptions = {},
): MatcherResult {
  const trace = traceOf(NAME, received)
  checkOptions(NAME, options, { mode: is.oneOf(...Object.keys(MODES)) })
  const { mode = 'strict' } = options
  if (!Array.isArray(calls))
    throw new TracegateError(
      'config',
      `${NAME} takes an array of calls, each a tool's name or { name, input }.`,
    )
  if (mode === 'superset' && !calls.length)
    throw new TracegateError(
      'config',
      `${NAME} with mode 'superset' and no calls could never fail. List a call.`,
    )
  const wanted = calls.map((entry, index): ExpectedCall => {
    const call = typeof entry === 'string' ? { name: entry } : entry
    checkOptions(`Call ${index + 1} of ${NAME}`, call, { name: is.text, input: is.anything }, ['name'])
    checkToolName(NAME, trace, call.name)
    checkInput(NAME, call.input)
    return call
  })

  const made = trace.toolCalls
  const fits: Fits = (one, other) =>
    wanted[one]?.name === made[other]?.name && hasInput(this, made[other] as ToolCall, wanted[one]?.input)
  const pairs =
    mode === 'strict'
      ? pairByStep(
          wanted.length,
          made.map(({ step }) => step),
          fits,
        )
      : pairFreely(range(0, wanted.length), range(0, made.length), fits)
  const pass =
    (mode === 'subset' || pairs.size === wanted.length) && (mode === 'superset' || pairs.size === made.length)

  const message = (): string => {
    const rows =
      mode === 'strict' && !pass
        ? inOrder(wanted.length, made, fits)
        : byPairs(wanted.length, made.length, pairs)
    const cells = rows.map(([one, other]) => {
      const [want, call] = [wanted[one ?? -1], made[other ?? -1]]
      const input =
        want?.input === undefined ? '' : `(${this.utils.stringify(want.input, 10, { min: true })})`
      return {
        mark: !call && mode !== 'subset' ? '-' : !want && mode !== 'superset' ? '+' : ' ',
        left: want ? oneLine(want.name + input, 100) : '',
        right: call ? `step ${call.step}  ${oneLine(`${call.name}(${textOf(call.input)})`, 160)}` : '',
      }
    })
    const start = Math.max(
      0,
      Math.min(cells.findIndex(({ mark }) => mark !== ' ') - 3, cells.length - MAX_ROWS_SHOWN),
    )
    const table = [
      { mark: ' ', left: 'expected', right: 'called' },
      ...cells.slice(start, start + MAX_ROWS_SHOWN),
    ]
    const width = Math.max(...table.map(({ left }) => left.length))
    return [
      pass
        ? `Expected the calls not to match (${mode}), and they do`
        : `Expected ${MODES[mode]} (- missing, + not expected)`,
      '',
      ...table.map(({ mark, left, right }) => `  ${mark} ${left.padEnd(width)}  ${right}`.trimEnd()),
      ...(cells.length > MAX_ROWS_SHOWN
        ? [`    (rows ${start + 1} to ${start + MAX_ROWS_SHOWN} of ${cells.length})`]
        : []),
    ].join('\n')
  }
  return { pass, message }
}

function byPairs(wantedCount: number, madeCount: number, pairs: Pairs): Row[] {
  const paired = new Set(pairs.values())
  return [
    ...range(0, madeCount).map((other): Row => [pairs.get(other), other]),
    ...range(0, wantedCount).flatMap((one): Row[] => (paired.has(one) ? [] : [[one, undefined]])),
  ]
}

/** The longest common subsequence, once each step's calls are in the order of the list. */
function inOrder(wantedCount: number, made: ToolCall[], fits: Fits): Row[] {
  const pairs = pairFreely(range(0, wantedCount), range(0, made.length), fits)
  const order = made
    .map(({ step }, index) => ({ step, index, place: pairs.get(index) ?? wantedCount }))
    .sort((a, b) => a.step - b.step || a.place - b.place)
    .map(({ index }) => index)
  const common = range(0, wantedCount + 1).map(() => new Uint32Array(order.length + 1))
  const at = (one: number, place: number): number => common[one]?.[place] ?? 0
  const isPair = (one: number, place: number): boolean =>
    one < wantedCount && place < order.length && fits(one, order[place] as number)
  for (let one = wantedCount - 1; one >= 0; one--)
    for (let place = order.length - 1; place >= 0; place--)
      common[one]?.set(
        [isPair(one, place) ? at(one + 1, place + 1) + 1 : Math.max(at(one + 1, place), at(one, place + 1))],
        place,
      )

  const rows: Row[] = []
  for (let [one, place] = [0, 0]; one < wantedCount || place < order.length; ) {
    if (isPair(one, place)) rows.push([one++, order[place++]])
    else if (one < wantedCount && at(one + 1, place) >= at(one, place + 1)) rows.push([one++, undefined])
    else rows.push([undefined, order[place++]])
  }
  return rows
}
