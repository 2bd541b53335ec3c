// What eval files get when they import 'vitest'.
export * from 'vitest'
export { expect, onTestFailed, onTestFinished } from '../vitest/worker/current-test.ts'
