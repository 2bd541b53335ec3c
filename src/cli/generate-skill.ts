import { generateSkill as generate } from '../optimize/skill.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath } from '../util/files.ts'
import { defineCommand } from './command.ts'

export const generateSkill = defineCommand({
  usage: 'NAME [flags]',
  example: 'tracegate generate-skill order-support --artifacts-dir .tracegate/optimize',
  flags: {
    'artifacts-dir': { value: 'DIR', help: 'What --optimize left behind (.tracegate/optimize)' },
    title: { value: 'TEXT', help: "The skill's heading" },
    'output-dir': { value: 'DIR', short: 'o', help: "The skill's folder goes into this one (skills)" },
  },
  async run([name, ...extra], flags) {
    if (!name || extra.length)
      throw new TracegateError(
        'config',
        'generate-skill takes one name, as in: tracegate generate-skill order-support',
      )
    const file = await generate({
      name,
      title: flags.title,
      artifactsDir: flags['artifacts-dir'],
      outputDir: flags['output-dir'],
    })
    console.log(`Wrote ${displayPath(file)}.`)
    return 0
  },
})
