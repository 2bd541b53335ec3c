import { join } from 'node:path'
import type { Redactor } from '../trace/redact.ts'
import { digest } from '../util/digest.ts'
import { readIfExists, writeAtomically } from '../util/files.ts'
import type { Propose } from './types.ts'

/** Caches each proposal in `folder`, so that a resumed run takes the same path and does not pay again. */
export function remembered(propose: Propose, folder: string, newRedactor: () => Redactor): Propose {
  const attempts = new Map<number, number>()
  return async (request) => {
    const { iteration, prompt, feedback } = request
    const attempt = (attempts.get(iteration) ?? 0) + 1
    attempts.set(iteration, attempt)
    const file = join(folder, `proposal-${iteration}-${attempt}-${digest(prompt + feedback)}.json`)
    const saved = readIfExists(file)
    // Redact the prompt first, so that its secrets get the same numbered placeholders when the run resumes.
    const redactor = newRedactor()
    redactor.text(prompt)
    if (saved) return redactor.restore(JSON.parse(saved))
    const proposal = await propose(request)
    writeAtomically(file, JSON.stringify(redactor.value(proposal ?? null)))
    return proposal
  }
}
