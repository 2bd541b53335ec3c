#!/usr/bin/env node
import { main } from '../cli/main.ts'
import { allowClosedPipes } from '../cli/output.ts'

allowClosedPipes()
process.exitCode = await main(process.argv.slice(2))
