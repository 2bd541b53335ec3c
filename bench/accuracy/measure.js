// Measures the built rules through the command line, as a user would.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url))
const BANDS = [0.2, 0.4, 0.6, 0.8, 1.01]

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

/** Whether a confidence is a probability: how often a reply whose surest signal falls in a band was labelled hallucinated. */
export function printReliability(records) {
  const marked = records.filter(
    ({ labels }) => labels.labelledBy === 'people' && labels.covers.includes('hallucination'),
  )
  if (!marked.length) return
  const rows = tracegate('analyze', marked)
    .trim()
    .split('\n')
    .flatMap((line, index) => {
      const { findings, hints } = JSON.parse(line)
      const { patterns, unmapped } = marked[index].labels
      const confidence = Math.max(
        0,
        ...[...findings, ...hints]
          .filter(({ pattern }) => pattern === 'hallucination')
          .map((signal) => signal.confidence),
      )
      return patterns.length || !unmapped?.length ? { confidence, isHallucinated: patterns.length > 0 } : []
    })
  table(
    ['Highest confidence in a reply', 'Replies', 'Labelled hallucinated'],
    BANDS.map((high, index) => {
      const low = BANDS[index - 1] ?? 0
      const band = rows.filter(({ confidence }) => confidence >= low && confidence < high)
      return [
        `${low} to ${Math.min(high, 1)}`,
        band.length,
        band.length
          ? `${percent(band.filter(({ isHallucinated }) => isHallucinated).length / band.length)}%`
          : '',
      ]
    }),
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
