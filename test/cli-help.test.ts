import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { commands } from '../src/cli/commands.ts'
import { createProject, REPO } from './helpers/project.ts'

const manual = readFileSync(join(REPO, 'docs/cli.md'), 'utf8')

test.each(Object.keys(commands))(
  '%s has help with an example and exit codes, and is in the manual',
  async (name) => {
    const project = createProject()
    const before = project.files()
    const { code, stdout } = await project.cli([name, '--help'])
    expect(code).toBe(0)
    expect(stdout).toContain(`Example: tracegate ${name}`)
    expect(stdout).toContain('Exit codes: 0')
    expect(project.files()).toEqual(before)
    expect(manual).toContain(`\n## ${name}\n`)
  },
)

test('a mistyped command or flag exits 2, with the likely one', async () => {
  const project = createProject()
  expect(await project.cli(['reprot'])).toMatchObject({
    code: 2,
    output: expect.stringContaining('"report"'),
  })
  expect(await project.cli(['diff', 'a', 'b'])).toMatchObject({
    code: 2,
    output: expect.stringMatching(/Too many arguments.*Usage: tracegate diff/s),
  })
  expect(await project.cli(['diff', '--markdwn'])).toMatchObject({
    code: 2,
    output: expect.stringContaining('--markdown'),
  })
})
