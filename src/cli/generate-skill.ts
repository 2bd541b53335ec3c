import { onlySummary, writeSkill } from '../optimize/skill.ts'
import { checkSkillName } from '../optimize/skill-name.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath } from '../util/files.ts'
import { defineTraceCommand } from './secrets.ts'

export const generateSkill = defineTraceCommand({
  usage: 'NAME [flags]',
  example: 'tracegate generate-skill order-support --artifacts-dir .tracegate/optimize',
  flags: {
    'artifacts-dir': { value: 'DIR', help: 'What --optimize left behind (.tracegate/optimize)' },
    title: { value: 'TEXT', help: "The skill's heading" },
    'output-dir': { value: 'DIR', short: 'o', help: "The skill's folder goes into this one (skills)" },
  },
  async run([name, ...extra], flags, secrets) {
    if (!name || extra.length)
      throw new TracegateError(
        'config',
        'generate-skill takes one name, as in: tracegate generate-skill order-support',
      )
    checkSkillName(name)
    const summary = secrets.redactor().value(onlySummary(flags['artifacts-dir']))
    const file = await writeSkill(summary, { name, title: flags.title, outputDir: flags['output-dir'] })
    console.log(`Wrote ${displayPath(file)}.`)
    return 0
  },
})
