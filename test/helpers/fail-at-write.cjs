// Preloaded to make the Nth rename or write under a matching path go wrong: FAIL_AT="call pattern N kill|ENOSPC|EROFS".
const fs = require('node:fs')

const [call, pattern, nth, how] = process.env.FAIL_AT.split(' ')
const { openSync } = fs
const paths = new Map()
let count = 0

fs.openSync = (path, ...rest) => {
  if (call === 'openSync') trip(path)
  const descriptor = openSync(path, ...rest)
  paths.set(descriptor, path)
  return descriptor
}
if (call !== 'openSync') {
  const original = fs[call]
  fs[call] = (target, ...rest) => {
    trip(paths.get(target) ?? target)
    return original(target, ...rest)
  }
}
require('node:module').syncBuiltinESMExports()

function trip(path) {
  if (!new RegExp(pattern).test(path) || ++count !== Number(nth)) return
  if (how === 'kill') process.kill(process.pid, 'SIGKILL')
  throw Object.assign(new Error(how), { code: how })
}
