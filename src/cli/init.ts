import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { checkModel, resolveModel } from '../providers/model.ts'
import { loadModelEnv } from '../providers/model-env.ts'
import { isLoopback } from '../providers/provider-error.ts'
import { messageOf, TracegateError } from '../util/errors.ts'
import { readIfExists } from '../util/files.ts'
import { asObject, tryParseJson } from '../util/json.ts'
import { indent } from '../util/text.ts'
import { CONFIG_FILES } from '../vitest/config-files.ts'
import { defineCommand } from './command.ts'
import { hasPlugin, newConfig, PLUGIN_IMPORT, pluginCall, withPlugin } from './init/config.ts'
import { chooseModel } from './init/model.ts'
import { nextSteps } from './init/next-steps.ts'
import { excludeOtherTests } from './init/other-tests.ts'
import { STARTER_FILES } from './init/starter.ts'
import { MODEL_FLAGS, modelFrom } from './model-flags.ts'

const IGNORED = ['node_modules', '.tracegate', '.env', 'tracegate-report.html']
const ATTRIBUTES = ['**/__traces__/** linguist-generated text eol=lf']
const WHY_NO_JUDGE =
  'The judge is off, as a small local model can fail correct runs. Measure yours with: tracegate calibrate --judge'

export const command = defineCommand({
  usage: '[flags]',
  example: 'tracegate init --model qwen3 --api openai --base-url http://localhost:11434/v1',
  flags: {
    ...MODEL_FLAGS,
    model: {
      value: 'ID',
      help: 'The model (default: $TRACEGATE_MODEL, or one from the vendor that the project uses)',
    },
  },
  async run(extra, flags) {
    if (extra.length)
      throw new TracegateError('config', "init takes no folder. Run it in your project's root.")
    const manifest = readIfExists('package.json')
    if (manifest === undefined)
      throw new TracegateError(
        'config',
        "There is no package.json here. Run init in your project's root, or start one with: npm init -y",
      )
    checkModel('init', modelFrom(flags))
    const env = loadModelEnv(process.cwd())
    const { type, scripts, dependencies, devDependencies } = asObject(tryParseJson(manifest))
    const packages = Object.keys({ ...asObject(dependencies), ...asObject(devDependencies) })
    const model = chooseModel(modelFrom(flags), packages, env)
    const resolved = resolveModel(model, env)
    const hasJudge = !isLoopback(resolved.baseURL)

    const config =
      CONFIG_FILES.find((file) => existsSync(file)) ?? `vitest.config.${type === 'module' ? 'ts' : 'mts'}`
    const wasConfigured = hasPlugin(readIfExists(config) ?? '')
    if (wasConfigured) tell('kept', config)
    // A project that already runs Vitest may have tests that use its globals and never import it.
    const exclude = /\bvitest\b/.test(JSON.stringify(scripts ?? {})) ? [] : await excludeOtherTests()
    const byHand = wasConfigured ? [] : configure(config, pluginCall(model, hasJudge), exclude)
    for (const [file, text] of Object.entries(STARTER_FILES)) {
      if (existsSync(file)) tell('kept', file)
      else write(file, text, 'wx')
    }
    addLines('.gitignore', IGNORED)
    addLines('.gitattributes', ATTRIBUTES)
    if (!wasConfigured)
      console.log(
        `\nThe example uses ${model.id}. Your own agent keeps its model. ${hasJudge ? `${model.id} also judges each new recording.` : WHY_NO_JUDGE}`,
      )

    const steps = [...byHand, ...nextSteps(wasConfigured ? undefined : resolved, hasJudge)]
    const numbered = steps.map((step, index) => `  ${index + 1}. ${indent(step, '     ').trimStart()}`)
    console.log(`\nNext:\n${numbered.join('\n')}`)
    return 0
  },
})

function tell(what: 'created' | 'updated' | 'kept', file: string): void {
  console.log(`  ${what.padEnd(7)}  ${file}`)
}

/** Returns what the user must do, if the plugin could not be added. */
function configure(file: string, call: string, exclude: string[]): string[] {
  const source = readIfExists(file)
  const hasPaths = /"(?:paths|baseUrl|extends|references)"/.test(readIfExists('tsconfig.json') ?? '')
  const changed =
    source === undefined ? newConfig(call, exclude, hasPaths) : withPlugin(source, call, exclude)
  if (changed !== undefined) {
    write(file, changed, 'w')
    return []
  }
  tell('kept', file)
  return [
    `init could not safely edit ${file}. Add these lines to it:\n  ${PLUGIN_IMPORT}\n  plugins: [${call}]`,
  ]
}

function addLines(file: string, lines: string[]): void {
  const text = readIfExists(file) ?? ''
  const bare = (line: string): string => line.trim().replace(/^\/|\/$/g, '')
  const present = new Set(text.split('\n').map(bare))
  const added = lines.filter((line) => !present.has(line))
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n'
  if (added.length) write(file, (/[^\n]$/.test(text) ? lineEnd : '') + added.join(lineEnd) + lineEnd, 'a')
  else tell('kept', file)
}

/** Writes in place, so that a file keeps its mode and a link stays a link. */
function write(file: string, text: string, flag: 'a' | 'w' | 'wx'): void {
  const existed = existsSync(file)
  try {
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, text, { flag })
  } catch (error) {
    throw new TracegateError(
      'disk',
      `Cannot write ${file}: ${messageOf(error)}. Fix that and run init again.`,
    )
  }
  tell(existed ? 'updated' : 'created', file)
}
