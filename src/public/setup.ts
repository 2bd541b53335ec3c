import { install } from '../vitest/worker/install.ts'

install()
