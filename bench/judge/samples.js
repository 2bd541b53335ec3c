// The judge's samples. Each is drawn by a hash of the ids, so it is the same on every run.
import { createHash } from 'node:crypto'
import { readSets } from '../accuracy/data.js'
import { canBePlanted, planted } from './planting.js'

const SIZES = {
  measuring: { replies: 60, tasks: 30, planted: 20, unplanted: 0 },
  tuning: { replies: 20, tasks: 12, planted: 4, unplanted: 4 },
}

const hashOf = (text) => createHash('sha256').update(String(text)).digest().readUInt32BE(0)
const hasNoLabel = ({ labels }) => !labels.patterns?.length && !labels.unmapped?.length

/** The records of each sample, by its name. Tuning never sees a record of the held-out third. */
export function samplesOf(folder, isTuning) {
  const sets = readSets(folder)
  const size = SIZES[isTuning ? 'tuning' : 'measuring']
  function draw(names, count, fits) {
    const records = sets
      .filter(({ name }) => names.includes(name))
      // Split again, since `readSets` holds out nothing of a set that a model labelled.
      .flatMap(({ heldOut, fitting }) => [...heldOut, ...fitting])
      .filter((record) => (hashOf(record.meta.group) % 3 !== 0) === isTuning && fits(record))
    if (records.length < count)
      throw new Error(
        `A sample needs ${count} traces of ${names.map((name) => `${name}.jsonl`).join(' and ')}, and ${folder} has ${records.length} that fit. Give a folder with the whole sets.`,
      )
    return records.sort((a, b) => hashOf(a.id) - hashOf(b.id)).slice(0, count)
  }
  const tau = (outcome) =>
    draw(['tau-bench', 'tau2-bench'], size.tasks, ({ labels }) => labels.outcome === outcome)
  const hallucinated = draw(['ragtruth'], size.replies, ({ labels }) =>
    labels.patterns.some(({ fit }) => fit === 'close'),
  )
  const long = draw(
    ['toolathlon'],
    size.planted + size.unplanted,
    (record) => hasNoLabel(record) && canBePlanted(record),
  )
  return {
    hallucinated,
    clean: draw(['ragtruth'], size.replies, hasNoLabel),
    successes: tau('success'),
    failures: tau('failure'),
    planted: long.slice(0, size.planted).map(planted),
    unplanted: long.slice(size.planted),
  }
}
