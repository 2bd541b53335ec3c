import { checkIgnore, type Ignore } from '../../analysis/options.ts'
import type { DecidedBy } from '../../analysis/types.ts'
import { DECIDERS } from '../../analysis/types.ts'
import { checkOptimizeSettings, type OptimizeSettings } from '../../optimize/options.ts'
import { checkModel, JUDGE_RULE, MODEL_RULE, type Model } from '../../providers/model.ts'
import { checkEnvironmentOptions, ENVIRONMENT_RULES, type EnvironmentOptions } from '../../run/environment.ts'
import { checkOptions, is, type Rule } from '../../util/options.ts'

export interface PluginOptions extends EnvironmentOptions {
  /** The model of evals that name none. Defaults to `TRACEGATE_MODEL`. */
  model?: Model
  /** A model to judge each run, or `true` for the eval's `model`. By default, a hosted `model` judges new recordings. */
  judge?: Model | boolean
  /** Whose findings can fail an eval: the rules', the judge's or both (the default). An eval can override it. */
  decidedBy?: DecidedBy
  /** Known false alarms in every eval. An eval or a task can add more. */
  ignore?: readonly Ignore[]
  /** The lowest passing score of evals that set none, out of 100. */
  threshold?: number
  /** Which files are evals. Defaults to every `*.eval.ts`, and the same for JavaScript. */
  include?: string | string[]
  /** Replaces the setup files that evals inherit from your other tests. `[]` for none. */
  setupFiles?: string | string[]
  /** How many tasks may be recording at once, in the whole run. Defaults to 8. */
  concurrency?: number
  /** Settings for `--optimize`. They do not start it. */
  optimize?: OptimizeSettings
}

const PLUGIN_RULES: Record<keyof PluginOptions, Rule> = {
  ...ENVIRONMENT_RULES,
  model: MODEL_RULE,
  judge: JUDGE_RULE,
  decidedBy: is.oneOf(...DECIDERS),
  ignore: is.listOf(is.object),
  threshold: is.score,
  include: is.either(is.text, is.listOf(is.text)),
  setupFiles: is.either(is.text, is.listOf(is.text)),
  concurrency: is.count,
  optimize: is.object,
}

/** The options of `tracegate()`, if it is among these Vite plugins. */
export function optionsIn(plugins: readonly unknown[] = []): PluginOptions | undefined {
  const all = plugins.flat(Infinity) as ({ name?: string; api?: PluginOptions } | undefined)[]
  return all.find((plugin) => plugin?.name === 'tracegate')?.api
}

export function checkPluginOptions(options: PluginOptions): void {
  checkOptions('tracegate()', options, PLUGIN_RULES)
  checkModel('The model of tracegate()', options.model)
  checkModel('The judge of tracegate()', options.judge)
  checkIgnore('tracegate()', options.ignore)
  checkEnvironmentOptions(options)
  checkOptimizeSettings('The "optimize" option', options.optimize ?? {})
}
