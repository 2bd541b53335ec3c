import { expect, test } from 'vitest'
import { instructionDrift } from '../../src/analysis/rules/detectors/instruction-drift.ts'
import { reply, runOf, system, user } from '../../test/helpers/runs.ts'

// Work that is quadratic in this length takes minutes, so a loose limit tells it from linear work on any machine.
const LENGTH = 200_000
const CPU_LIMIT_MS = 8000
const RULES = `At most 2 words, 2 sentences, 2 paragraphs, 2 bullets and 2 placeholders.
No markdown, tables, links, emojis or commas. Reply in lowercase. Reply in French. Reply in JSON.
Include a title. Never say "a b". End with "a". Repeat the question verbatim.\n`

test.each([
  ' ',
  '\n',
  'a',
  'A.',
  '*',
  '[',
  '"',
  "' ",
  '<a>',
  '<doc>',
  '```',
  ': “\n',
  '1 ',
  'no commas ',
  '# a\n',
  `${'no x commas, '.repeat(20)}. `,
])('instructions among a long run of %j take linear time', (unit) => {
  const text = unit.repeat(LENGTH / unit.length)
  const run = runOf(system(RULES + text), user(RULES + text), reply(`b${text}b`))
  const before = process.cpuUsage()
  expect(instructionDrift(run)).not.toEqual([])
  expect(process.cpuUsage(before).user / 1000).toBeLessThan(CPU_LIMIT_MS)
})
