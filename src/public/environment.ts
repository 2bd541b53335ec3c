export { environment as default } from '../vitest/worker/environment.ts'
