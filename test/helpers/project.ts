import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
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
import { stripVTControlCharacters } from 'node:util'
import { onTestFinished } from 'vitest'

export const REPO = fileURLToPath(new URL('../..', import.meta.url))

// CI points this at an installation of the packed package, to run the same tests on another Node and Vitest.
const INSTALLED = process.env.TEST_INSTALLATION
const NODE = process.env.TEST_NODE ?? process.execPath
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

/** The environment of a user's terminal, with no key, endpoint or trace of the Vitest that runs this test. */
function cleanEnv(extra = {}) {
  const isKept = ([name]) => /^(?:PATH|HOME|TMPDIR|LANG|SYSTEMROOT|ANTHROPIC_CONFIG_DIR)$/i.test(name)
  return { ...Object.fromEntries(Object.entries(process.env).filter(isKept)), NO_COLOR: '1', ...extra }
}

export const config = (options = "{ model: 'scripted' }", rest = '') => `
import { tracegate } from 'tracegate/plugin'
import { defineConfig } from 'vitest/config'
export default defineConfig({ plugins: [tracegate(${options})], ${rest} })
`

/** A small project in a temporary folder, with tracegate linked into it. */
export function openProject(files) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'tracegate-test-')))
  mkdirSync(join(root, 'node_modules'))
  for (const name of ['tracegate', ...LINKED]) {
    const installed = INSTALLED && FROM_INSTALLATION.includes(name) && join(INSTALLED, 'node_modules', name)
    const own = name === 'tracegate' ? REPO : join(REPO, 'node_modules', name)
    symlinkSync(installed || own, join(root, 'node_modules', name), 'junction')
  }
  const children = new Set()

  function start(script, args, env, input) {
    const child = spawn(NODE, [join(root, script), ...args], {
      cwd: root,
      env: cleanEnv(env),
      detached: true,
    })
    const handle = { child, stdout: '', output: '' }
    children.add(child)
    for (const stream of ['stdout', 'stderr']) {
      child[stream].on('data', (data) => {
        handle.output += stripVTControlCharacters(String(data))
        if (stream === 'stdout') handle.stdout += data
      })
    }
    if (input !== undefined) child.stdin.end(input)
    handle.done = once(child, 'close').then(([code]) => {
      children.delete(child)
      return { code, output: handle.output, stdout: handle.stdout }
    })
    /** Signals the process and its workers, as a terminal does. */
    handle.kill = (signal) => children.has(child) && killGroup(child, signal)
    return handle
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
    start: (args, env) => start('node_modules/vitest/vitest.mjs', args, env),
    run: (args = [], env = {}) => project.start(['run', ...args], env).done,
    cli: (args, env, input = '') => start('node_modules/tracegate/dist/cli.js', args, env, input).done,
    spawn: (file, env) => start(file, [], env),
    node: (file, env) => start(file, [], env).done,
    remove() {
      for (const child of children) killGroup(child, 'SIGKILL')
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

function killGroup(child, signal) {
  try {
    process.kill(-child.pid, signal)
  } catch (error) {
    if (error.code !== 'ESRCH') throw error
  }
}

/** The same, removed when the test ends. */
export function createProject(files = {}) {
  const project = openProject(files)
  onTestFinished(project.remove)
  return project
}
