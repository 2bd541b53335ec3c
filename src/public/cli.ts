#!/usr/bin/env node
import { main } from '../cli/main.ts'
import { systemCodeOf } from '../util/errors.ts'

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error) => {
  if (systemCodeOf(error) !== 'EPIPE') throw error
  process.exit()
})

process.exitCode = await main(process.argv.slice(2))
