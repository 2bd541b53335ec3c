import { execFileSync } from 'node:child_process'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, onTestFinished } from 'vitest'
import { cleanEnv, runInHost, startProcess } from './processes.ts'

export const REPO = fileURLToPath(new URL('../..', import.meta.url))

// CI points this at an installation of the packed package, to run the same tests on another Node and Vitest.
const INSTALLED = process.env.TEST_INSTALLATION
const PACKAGE = process.env.TEST_PACKAGE ?? REPO
const FROM_INSTALLATION = ['tracegate', 'vitest', 'zod', '@modelcontextprotocol']
const LINKED = [
  'vitest',
  'zod',
  'ai',
  'openai',
  '@ai-sdk',
  '@anthropic-ai',
  '@langchain',
  '@openai',
  '@modelcontextprotocol',
  '@aws-sdk',
  '@google',
  '@smithy',
  'ollama',
  'autoevals',
  'yaml',
]

export const config = (options = "{ model: 'scripted' }", rest = '') => `
import { tracegate } from 'tracegate/plugin'
import { defineConfig } from 'vitest/config'
export default defineConfig({ plugins: [tracegate(${options})], ${rest} })
`

let keepsWorkers = false

/**
 * In this file or suite, runs reuse the workers of earlier runs.
 * It is not for tests of what a process remembers or patches, such as secrets and transports.
 * With TEST_INSTALLATION, every worker is new all the same.
 */
export function keepWorkers(keeps = !INSTALLED) {
  let before = false
  beforeAll(() => {
    before = keepsWorkers
    keepsWorkers = keeps
  })
  afterAll(() => {
    keepsWorkers = before
  })
}

/** A small project in a temporary folder, with tracegate linked into it. */
export function openProject(files) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'tracegate-test-')))
  mkdirSync(join(root, 'node_modules'))
  for (const name of ['tracegate', ...LINKED]) {
    const installed = INSTALLED && FROM_INSTALLATION.includes(name) && join(INSTALLED, 'node_modules', name)
    const own = name === 'tracegate' ? PACKAGE : join(REPO, 'node_modules', name)
    symlinkSync(installed || own, join(root, 'node_modules', name), 'junction')
  }
  const started = []

  function launch(how, file, args, env, input) {
    started.push(how({ script: join(root, file), args, cwd: root, env, input, keepsWorkers }))
    return started.at(-1)
  }

  const project = {
    root,
    path: (file) => join(root, file),
    read: (file) => readFileSync(join(root, file), 'utf8'),
    exists: (file) => existsSync(join(root, file)),
    write(changes) {
      for (const [file, content] of Object.entries(changes)) {
        if (content === undefined) continue
        mkdirSync(dirname(join(root, file)), { recursive: true })
        writeFileSync(join(root, file), content)
      }
    },
    edit(file, from, to) {
      const text = project.read(file)
      if (text.replace(from, to) === text) throw new Error(`${file} does not hold ${from}`)
      project.write({ [file]: text.replace(from, to) })
    },
    /** Every file outside node_modules and .git, with its text. */
    files(folder = '') {
      const entries = readdirSync(join(root, folder)).filter(
        (name) => name !== 'node_modules' && name !== '.git',
      )
      return Object.fromEntries(
        entries.sort().flatMap((name) => {
          const file = folder ? `${folder}/${name}` : name
          return statSync(join(root, file)).isDirectory()
            ? Object.entries(project.files(file))
            : [[file, project.read(file)]]
        }),
      )
    },
    snapshots: () =>
      Object.fromEntries(Object.entries(project.files()).filter(([file]) => file.includes('__traces__'))),
    git: (...args) =>
      execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
        cwd: root,
        env: cleanEnv(),
        encoding: 'utf8',
        stdio: 'pipe',
      }),
    commit() {
      if (!project.exists('.git')) project.git('init')
      project.git('add', '--all')
      project.git('commit', '--message', 'Save')
    },
    // These two share a process with earlier runs.
    run: (args = [], env = {}) =>
      // Vitest adds --exclude to its own defaults, where later runs would find it.
      args.some((arg) => arg.startsWith('--exclude'))
        ? project.start(['run', ...args], env).done
        : launch(runInHost, 'node_modules/vitest/dist/cli.js', ['run', ...args], env).done,
    cli: (args, env, input = '') =>
      launch(runInHost, 'node_modules/tracegate/dist/cli.js', args, env, input).done,
    // These start a process of their own.
    start: (args, env) => launch(startProcess, 'node_modules/vitest/vitest.mjs', args, env),
    spawn: (file, env, args = []) => launch(startProcess, file, args, env),
    node: (file, env, args) => project.spawn(file, env, args).done,
    remove() {
      for (const { kill } of started) kill('SIGKILL')
      rmSync(root, { recursive: true, force: true, maxRetries: 3 })
    },
  }
  project.write({
    'package.json': '{ "type": "module" }',
    '.gitignore': 'node_modules\n',
    'vitest.config.ts': config(),
    ...files,
  })
  return project
}

/** The same, removed when the test ends. */
export function createProject(files = {}) {
  const project = openProject(files)
  onTestFinished(project.remove)
  return project
}
