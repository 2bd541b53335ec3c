// Measures the built rules through the command line, as a user would.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url))

function tracegate(command, records) {
  const folder = mkdtempSync(join(tmpdir(), 'tracegate-accuracy-'))
  try {
    const file = join(folder, 'traces.jsonl')
    writeFileSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(''))
    return execFileSync(process.execPath, [CLI, command, file, '--json'], {
      encoding: 'utf8',
      maxBuffer: 2 ** 29,
    })
  } finally {
    rmSync(folder, { recursive: true })
  }
}

const percent = (share) => (100 * share).toFixed(1)
const shown = ({ count, total, rate, low, high }) =>
  total ? `${percent(rate)}% (${percent(low)} to ${percent(high)}), ${count} of ${total}` : ''
const area = ({ value, low, high }) => `${value.toFixed(2)} (${low.toFixed(2)} to ${high.toFixed(2)})`

function table(header, rows) {
  if (rows.length)
    console.log(
      `\n${[header, header.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n')}`,
    )
}

/** `sets` are `{ name, records }`. Intervals are 95%. */
export function printMeasures(sets) {
  const measured = sets
    .filter(({ records }) => records.length)
    .map(({ name, records }) => ({ name, ...JSON.parse(tracegate('calibrate', records)).sources.rules }))
  table(
    ['Set', 'Pattern', 'Caught', 'False alarms', 'Unassessed'],
    measured.flatMap(({ name, patterns }) =>
      Object.entries(patterns).flatMap(([pattern, { positives, recall, falseAlarms, unassessed }]) =>
        positives
          ? [[name, pattern, shown(recall), shown(falseAlarms), unassessed.positives + unassessed.negatives]]
          : [],
      ),
    ),
  )
  table(
    [
      'Set',
      'Successes with a hallucination',
      'Successes with any finding',
      'Failures with any finding',
      'AUROC of the score',
      'Of length alone',
    ],
    measured.flatMap(({ name, outcomes }) => {
      const { successes, failures, auroc } = outcomes ?? {}
      return auroc
        ? [
            [
              name,
              shown(successes.patterns.hallucination),
              shown(successes.anyFinding),
              shown(failures.anyFinding),
              area(auroc.score),
              area(auroc.length),
            ],
          ]
        : []
    }),
  )
}

/** Each kind of written case: how many get a hallucination finding, and how many only a hint. */
export function printCases(cases, showsMisses) {
  const kinds = new Map()
  for (const [index, line] of tracegate('analyze', cases).trim().split('\n').entries()) {
    const { id, labels, meta, messages } = cases[index]
    const { findings, hints } = JSON.parse(line)
    const [isFlagged, isHinted] = [findings, hints].map((list) =>
      list.some(({ pattern }) => pattern === 'hallucination'),
    )
    const isHallucinated = labels.patterns.length > 0
    if (showsMisses && isFlagged !== isHallucinated)
      console.log(`${isFlagged ? 'False alarm' : 'Missed'}: ${id} ${JSON.stringify(messages.at(-1).content)}`)
    const kind = `${isHallucinated ? 'invented' : 'honest'}: ${meta.domain}`
    const [count, flagged, hinted] = kinds.get(kind) ?? [0, 0, 0]
    kinds.set(kind, [count + 1, flagged + isFlagged, hinted + (isHinted && !isFlagged)])
  }
  table(
    ['Kind', 'Cases', 'Finding', 'Only a hint'],
    [...kinds].sort().map(([kind, counts]) => [kind, ...counts]),
  )
}

/** People marked only the second step of a repeat, so a flag on the step before a label is right too. */
export function printLoopSteps(records) {
  const marked = records.filter(({ labels }) => labels.covers?.includes('circular_reasoning'))
  if (!marked.length) return
  const counts = { flagged: 0, right: 0, labelled: 0, found: 0 }
  for (const [index, line] of tracegate('analyze', marked).trim().split('\n').entries()) {
    const { labels, messages } = marked[index]
    const isLoop = ({ pattern, type = pattern }) => type === 'circular_reasoning'
    const labelled = new Set(labels.patterns.filter(isLoop).map(({ messageIndex }) => messageIndex))
    const flagged = new Set(
      JSON.parse(line)
        .findings.filter(isLoop)
        .flatMap(({ evidence }) => evidence.map(({ sourceIndex }) => sourceIndex))
        .filter((at) => messages[at]?.role === 'assistant'),
    )
    counts.flagged += flagged.size
    counts.right += [...flagged].filter((at) => labelled.has(at) || labelled.has(at + 2)).length
    counts.labelled += labelled.size
    counts.found += [...labelled].filter((at) => flagged.has(at)).length
  }
  console.log(
    `\nLoop steps: ${counts.right} of ${counts.flagged} flagged are right, and ${counts.found} of ${counts.labelled} labelled are found.`,
  )
}
