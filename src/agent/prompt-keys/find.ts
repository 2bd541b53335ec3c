import { formatOf, type KeyedSource, keyError } from './key.ts'
import { findInScript, type ScriptText } from './script-text.ts'
import { findInYaml, type YamlText } from './yaml.ts'

/** The text that a key names, as it is written. Each parser is loaded when it is first needed. */
export function findText(keyed: KeyedSource): ScriptText | YamlText {
  const format = formatOf(keyed.file)
  if (!format)
    throw keyError(keyed, 'cannot be read: "key" is for TypeScript, JavaScript, YAML and JSON. Leave it out.')
  return format === 'yaml' ? findInYaml(keyed) : findInScript(keyed)
}
