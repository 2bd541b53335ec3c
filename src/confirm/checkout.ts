import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, dirname, join, relative, sep } from 'node:path'
import { commitOf, git } from '../util/git.ts'

/** A copy of a repository as it was at one commit, in a temporary folder. */
export interface Checkout {
  /** Where a path of the working tree is in the copy. */
  pathOf(path: string): string
  remove(): void
}

/**
 * Checks out `ref` without touching the working tree or git's index. The only untracked files in the copy are `.env`
 * files and installed packages. Build output is left out, because it would be the current code.
 */
export function checkOut(ref: string): Checkout {
  const commit = commitOf(ref)
  const top = realpathSync(String(git(['rev-parse', '--show-toplevel'])).trim())
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tracegate-ref-')))
  const pathOf = (path: string): string => join(folder, basename(top), relative(top, path))
  const remove = (): void => rmSync(folder, { recursive: true, force: true })

  /** Links packages one by one, so that a workspace package resolves to its old version. */
  function linkPackages(modules: string): void {
    mkdirSync(pathOf(modules), { recursive: true })
    for (const name of readdirSync(modules)) {
      const path = join(modules, name)
      if (!existsSync(path) || (name.startsWith('.') && name !== '.bin')) continue
      const target = realpathSync(path)
      const isOwn = `${target}${sep}`.startsWith(top + sep) && !relative(top, target).includes('node_modules')
      if (name.startsWith('@')) linkPackages(path)
      else symlinkSync(isOwn ? pathOf(target) : target, pathOf(path), 'junction')
    }
  }

  try {
    const options = { cwd: top, env: { ...process.env, GIT_INDEX_FILE: join(folder, '.index') } }
    git(['read-tree', commit], options)
    git(['checkout-index', '--all', `--prefix=${pathOf(top)}/`], options)
    const untracked = String(git(['ls-files', '-z', '--others', '--directory'], { cwd: top })).split('\0')
    for (const path of untracked.map((name) => join(top, name.replace(/\/$/, '')))) {
      if (!existsSync(dirname(pathOf(path))) || existsSync(pathOf(path))) continue
      if (basename(path) === 'node_modules') linkPackages(path)
      else if (basename(path).startsWith('.env')) symlinkSync(path, pathOf(path))
    }
  } catch (error) {
    remove()
    throw error
  }
  return { pathOf, remove }
}
