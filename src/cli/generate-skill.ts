import { onlySummary, writeSkill } from '../optimize/skill.ts'
import { checkSkillName } from '../optimize/skill-name.ts'
import { displayPath } from '../util/files.ts'
import { defineTraceCommand } from './secrets.ts'

export const command = defineTraceCommand({
  usage: 'NAME [flags]',
  args: [1, 1],
  example: 'tracegate generate-skill order-support --artifacts-dir .tracegate/optimize',
  flags: {
    'artifacts-dir': { value: 'DIR', help: 'The results of optimize (default: .tracegate/optimize)' },
    title: { value: 'TEXT', help: "The skill's heading" },
    'output-dir': { value: 'DIR', short: 'o', help: "Create the skill's folder here (default: skills)" },
  },
  async run([name = ''], flags, secrets) {
    checkSkillName(name)
    const summary = secrets.redactor().value(onlySummary(flags['artifacts-dir']))
    const file = await writeSkill(summary, { name, title: flags.title, outputDir: flags['output-dir'] })
    console.log(`Wrote ${displayPath(file)}.`)
    return 0
  },
})
