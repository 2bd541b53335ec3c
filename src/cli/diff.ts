import { compareSnapshots } from '../report/diff/compare-snapshots.ts'
import { markdownDiff } from '../report/markdown/diff.ts'
import { formatDiff } from '../report/terminal/diff.ts'
import { terminalOf } from '../report/terminal/terminal.ts'
import { TracegateError } from '../util/errors.ts'
import { defineCommand } from './command.ts'
import { snapshotsAt, snapshotsInWorkingTree } from './git-snapshots.ts'
import { print, printJson } from './output.ts'

export const diff = defineCommand({
  usage: '[REF] [flags]    (REF is HEAD by default)',
  example: 'tracegate diff origin/main --markdown',
  flags: {
    json: { help: 'Print the whole comparison as JSON' },
    markdown: { help: 'Print Markdown for a pull-request comment' },
  },
  async run([ref = 'HEAD', ...extra], { json, markdown }) {
    if (extra.length)
      throw new TracegateError('config', 'diff takes one git ref, and compares the working tree with it.')
    if (json && markdown) throw new TracegateError('config', 'Give either --json or --markdown, not both.')
    const after = snapshotsInWorkingTree()
    const before = snapshotsAt(ref)
    if (!before.size && !after.size)
      throw new TracegateError(
        'input',
        `There is no snapshot under this folder, now or at ${ref}. Record some with npx vitest run, and check that git does not ignore __traces__.`,
      )
    const changes = await compareSnapshots(ref, before, after)
    if (json) await printJson(JSON.stringify(changes, (_key, value) => value ?? null, 2))
    else await print(markdown ? markdownDiff(changes) : formatDiff(changes, terminalOf(process.stdout)))
    return 0
  },
})
