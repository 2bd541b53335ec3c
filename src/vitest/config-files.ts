/** The names of a folder's config, in the order in which Vitest looks for them. */
export const CONFIG_FILES: string[] = ['vitest', 'vite'].flatMap((tool) =>
  ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'].map((extension) => `${tool}.config.${extension}`),
)

/** The config file names that Vitest accepts as a project. Only a root config may have any name. */
export const PROJECT_FILE = /^vite(?:st)?(?:\.[\w-]+)?\.config\.[cm]?[jt]s$/
