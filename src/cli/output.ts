import { systemCodeOf } from '../util/errors.ts'
import { inert, inertJson, printable } from '../util/text.ts'

/** Ignores EPIPE, as when `head` closes the pipe early. The command still decides its own exit code. */
export function allowClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr])
    stream.on('error', (error) => {
      if (systemCodeOf(error) !== 'EPIPE') throw error
    })
}

/** Resolves to whether anything still reads standard output. */
const write = (text: string): Promise<boolean> =>
  new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)))

export const print = (text: string): Promise<boolean> => write(`${inert(text)}\n`)

export const printJson = (json: string): Promise<boolean> => write(`${inertJson(json)}\n`)

export const warn = (text: string): void => console.error(inert(printable(text)))
