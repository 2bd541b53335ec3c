import { basename } from 'node:path'
import { compareSnapshots, type Snapshots } from '../report/diff/compare-snapshots.ts'
import { markdownDiff } from '../report/markdown/diff.ts'
import { formatDiff } from '../report/terminal/diff.ts'
import { terminalOf } from '../report/terminal/terminal.ts'
import { stemOf } from '../snapshot/names.ts'
import { formatTrace, parseTrace } from '../trace/jsonl.ts'
import { TracegateError } from '../util/errors.ts'
import { withLineFeeds } from '../util/text.ts'
import { snapshotsAt, snapshotsInWorkingTree } from './git-snapshots.ts'
import { print, printJson } from './output.ts'
import { defineTraceCommand, redactedEvents, type Secrets } from './secrets.ts'

export const command = defineTraceCommand({
  usage:
    '[REF] [flags]\n\nREF is the git commit, branch or tag to compare the working tree with (default: HEAD).',
  args: [0, 1],
  example: 'tracegate diff origin/main --markdown',
  flags: {
    json: { help: 'Print the whole comparison as JSON' },
    markdown: { help: 'Print Markdown for a pull-request comment' },
  },
  async run([ref = 'HEAD'], { json, markdown }, secrets) {
    if (json && markdown) throw new TracegateError('config', 'Give either --json or --markdown, not both.')
    const after = snapshotsInWorkingTree()
    const before = snapshotsAt(ref)
    if (!before.size && !after.size)
      throw new TracegateError(
        'input',
        `There is no snapshot under this folder, now or at ${ref}. Record some with npx vitest run, and check that git does not ignore __traces__.`,
      )
    redactChanged({ [`${ref}:`]: before, '': after }, secrets)
    const changes = await compareSnapshots(ref, before, after)
    if (json) await printJson(JSON.stringify(changes, (_key, value) => value ?? null, 2))
    else await print(markdown ? markdownDiff(changes) : formatDiff(changes, terminalOf(process.stdout)))
    return 0
  },
})

/** Redacts the snapshots of each task that changed. Each key of `sides` is the prefix for its paths in errors. */
function redactChanged(sides: Record<string, Snapshots>, secrets: Secrets): void {
  const all = Object.values(sides)
  const files = [...new Set(all.flatMap((side) => [...side.keys()]))]
  const taskOf = (file: string): string => stemOf(basename(file)) ?? file
  const differs = (file: string): boolean =>
    new Set(all.map((side) => withLineFeeds(side.get(file) ?? ''))).size > 1
  const changed = new Set(files.filter(differs).map(taskOf))
  for (const file of files.filter((file) => changed.has(taskOf(file)))) {
    // Both sides share a redactor, so that a secret that changed still shows as a difference.
    const redactor = secrets.redactor()
    for (const [prefix, side] of Object.entries(sides)) {
      const text = side.get(file)
      if (text) side.set(file, formatTrace(redactedEvents(parseTrace(text, prefix + file), redactor)))
    }
  }
}
