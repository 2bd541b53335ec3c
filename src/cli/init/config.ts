import type { ModelOptions } from '../../providers/model.ts'

export const PLUGIN_IMPORT = "import { tracegate } from 'tracegate/plugin'"

const STRINGS_AND_COMMENTS = /\/\/.*|\/\*[\s\S]*?\*\/|(["'`])(?:\\[\s\S]|(?!\1)[^\\])*\1/g
const EXPORTED_OBJECT = /^export default (?:defineConfig\(\s*)?\{/m

const literal = (text = ''): string => `'${JSON.stringify(text).slice(1, -1).replaceAll("'", "\\'")}'`

const testField = (exclude: string[]): string => `test: { exclude: [${exclude.map(literal).join(', ')}] }`

export function pluginCall({ id, api, baseURL }: ModelOptions, hasJudge: boolean): string {
  const fields = Object.entries({ id, api, baseURL }).flatMap(([key, value]) =>
    value ? `${key}: ${literal(value)}` : [],
  )
  return `tracegate({ model: ${fields.length > 1 ? `{ ${fields.join(', ')} }` : literal(id)}${hasJudge ? ', judge: true' : ''} })`
}

export function newConfig(call: string, exclude: string[], hasPaths: boolean): string {
  const fields = [
    `plugins: [${call}]`,
    ...(hasPaths ? ['resolve: { tsconfigPaths: true }'] : []),
    ...(exclude.length ? [testField(exclude)] : []),
  ]
  return `${PLUGIN_IMPORT}
import { defineConfig } from 'vitest/config'

export default defineConfig({
  ${fields.join(',\n  ')},
})
`
}

/** Blanks the strings and comments. The code keeps its offsets. */
const codeOf = (source: string): string =>
  source.replace(STRINGS_AND_COMMENTS, (text, quote = '') =>
    quote ? `"${' '.repeat(text.length - 2)}"` : ' '.repeat(text.length),
  )

export const hasPlugin = (source: string): boolean => /\btracegate\s*\(/.test(codeOf(source))

/**
 * Adds the plugin to a config, and adds `exclude` if the config has no `test`.
 * Returns undefined unless the config exports an object literal whose `plugins` is absent or an array literal.
 */
export function withPlugin(source: string, call: string, exclude: string[]): string | undefined {
  const code = codeOf(source)
  const opening = EXPORTED_OBJECT.exec(code)
  if (!opening || /\btracegate\b/.test(code)) return undefined
  const start = opening.index + opening[0].length
  const fields = topLevelOf(code.slice(start))
  // A spread, or a computed or quoted key, may set `plugins` too.
  if (fields === undefined || /\.\.\.|(?:^|,)\s*["[]/.test(fields)) return undefined

  const lineEnd = source.includes('\r\n') ? '\r\n' : '\n'
  const insert = (into: string, at: number, item: string): string => {
    const [, lineBreak, isLast] = /^(\s*\n[ \t]*)?\s*([\]}])?/.exec(codeOf(into).slice(at)) ?? []
    const indent = lineBreak?.slice(lineBreak.lastIndexOf('\n') + 1)
    const text = indent === undefined ? `${item}${isLast ? '' : ', '}` : `${lineEnd}${indent || '  '}${item},`
    return into.slice(0, at) + text + into.slice(at)
  }
  const list = /\bplugins\s*:\s*\[(?=\s*\]\s*(?:,|$))/.exec(fields)
  if (!list && /\bplugins\b/.test(fields)) return undefined
  let changed = list
    ? insert(source, start + list.index + list[0].length, call)
    : insert(source, start, `plugins: [${call}]`)
  if (exclude.length && !/\btest\b/.test(fields)) changed = insert(changed, start, testField(exclude))
  // The import goes after any byte order mark, shebang or reference directive, which only work at the top.
  return changed.replace(/^\ufeff?(?:(?:\/\/\/|#!).*\r?\n)*/, (top) => top + PLUGIN_IMPORT + lineEnd)
}

/** The text of an object up to its closing brace, with nested values blanked. */
function topLevelOf(code: string): string | undefined {
  let [depth, fields] = [0, '']
  for (const character of code.split('')) {
    if (')]}'.includes(character) && --depth < 0) return character === '}' ? fields : undefined
    fields += depth ? ' ' : character
    if ('([{'.includes(character)) depth++
  }
  return undefined
}
