import { join, resolve } from 'node:path'
import { checkArtifacts, clearArtifacts, saveArtifacts } from '../../../optimize/artifacts.ts'
import type { OptimizeRequest } from '../../../optimize/flags.ts'
import { DEFAULT_ARTIFACTS_DIR } from '../../../optimize/options.ts'
import type { PromptGroup } from '../../../optimize/prompt-file.ts'
import { type SkillOptions, skillFiles } from '../../../optimize/skill.ts'
import { toSkillName } from '../../../optimize/skill-name.ts'
import type { OptimizeResult } from '../../../optimize/types.ts'
import type { Redactor } from '../../../trace/redact.ts'

/** A field is absent if that output is turned off. */
export interface Outputs {
  saveArtifacts?(result: OptimizeResult, redactor: Redactor, promptFile: string): Promise<void>
  skill?: SkillOptions
}

/** Where each group's artifacts and skill go. Throws, before anything is spent, if one cannot be written. */
export async function outputsOf(
  groups: PromptGroup[],
  { settings, dryRun, skill }: OptimizeRequest,
  root: string,
): Promise<Outputs[]> {
  if (dryRun) return []
  const inputs = groups.flatMap(Object.values).map(({ file }) => file)
  const artifacts = resolve(root, settings.artifactsDir ?? DEFAULT_ARTIFACTS_DIR)
  const numbered = groups.length > 1
  const folderOf = (index: number): string => (numbered ? join(artifacts, `prompt_${index + 1}`) : artifacts)
  let isCleared = false

  const outputs = groups.map((group, index): Outputs => {
    // A given name gets the group's number, or each skill would overwrite the last.
    const name = skill?.name ? `${skill.name} ${numbered ? index + 1 : ''}` : skillNameOf(group)
    const save: Outputs['saveArtifacts'] = (...saved) => {
      // The last run's artifacts stay until there are new ones.
      if (!isCleared) clearArtifacts(artifacts)
      isCleared = true
      return saveArtifacts(folderOf(index), ...saved)
    }
    return {
      saveArtifacts: settings.saveArtifacts === false ? undefined : save,
      skill: skill && { name: toSkillName(name), outputDir: resolve(root, skill.outputDir ?? 'skills') },
    }
  })
  if (settings.saveArtifacts !== false)
    await checkArtifacts(artifacts, inputs, [...groups.keys()].map(folderOf))
  for (const { skill } of outputs) if (skill) await skillFiles(skill, inputs)
  return outputs
}

function skillNameOf(group: PromptGroup): string {
  const names = Object.entries(group).map(([name, { key }]) =>
    key ? name.replace(/[-_.]?prompt$/i, '') : name,
  )
  return `${names.join('-')}-prompt`
}
