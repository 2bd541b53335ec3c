import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { REPO } from './project.ts'

// Recorded API exchanges from other projects. They are not ours to ship, so the tests that need them skip without them.
export const WIRE = join(REPO, '../shared/data/wire')
export const hasWire = existsSync(WIRE)

export const exchangesOf = (name) => JSON.parse(readFileSync(join(WIRE, `${name}.json`), 'utf8')).exchanges

/** A script for `startModel` that answers with the recorded responses, in order. */
export const playing =
  (exchanges) =>
  ({ count }) => {
    const { status, contentType, body } = exchanges[count - 1]?.response ?? {
      status: 400,
      body: 'the recording has ended',
    }
    const headers = { 'content-type': contentType ?? 'application/json' }
    return {
      raw: (response) =>
        response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body)),
    }
  }
