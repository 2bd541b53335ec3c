// npm run bench:accuracy [-- --misses]            Runs the rules on the written cases in this repository.
// npm run bench:accuracy -- FOLDER [--tuning]     Measures them on labelled traces: see docs/accuracy.md.
import { resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { readCases, readSets } from './accuracy/data.js'
import { printCases, printLoopSteps, printMeasures } from './accuracy/measure.js'

const {
  values,
  positionals: [folder],
} = parseArgs({
  options: { tuning: { type: 'boolean' }, misses: { type: 'boolean' } },
  allowPositionals: true,
})

if (folder) {
  const sets = readSets(resolve(process.env.INIT_CWD ?? '', folder)).map(({ name, tuning, heldOut }) => ({
    name,
    records: values.tuning ? tuning : heldOut,
  }))
  const records = sets.flatMap((set) => set.records)
  console.log(`These figures are from ${values.tuning ? 'the two thirds for tuning' : 'the held-out third'}.`)
  printMeasures([
    ...sets,
    { name: 'tau-bench and tau2-bench', records: records.filter(({ set }) => /^tau/.test(set)) },
  ])
  printLoopSteps(records)
} else printCases(readCases(), values.misses)
