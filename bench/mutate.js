// npm run bench:mutate   Times `tracegate mutate` against a replay of the same 200 tasks.
import { listen } from '../test/helpers/scripted-server.js'
import { shopScript, writeSuite } from './suites.js'
import { CLI, install, measure, medians, start, VITEST } from './workspace.js'

install()
const model = await listen(shopScript)
const project = writeSuite('tracegate', 1, 200)
await measure(project, [VITEST, 'run'], model.env)
model.close()

const { output } = await start(project, [process.execPath, CLI, 'mutate', '--json']).done
const { replay, mutate } = await medians(5, {
  replay: () => measure(project, [VITEST, 'run'], { CI: 'true' }),
  mutate: () => measure(project, [CLI, 'mutate']),
})
const compared = (figure) =>
  `${mutate[figure].toFixed(2)} s against ${replay[figure].toFixed(2)} s, ${(mutate[figure] / replay[figure]).toFixed(2)}x`
console.log(`${JSON.parse(output).mutants} mutants. Time: ${compared('wall')}. CPU: ${compared('cpu')}.`)
