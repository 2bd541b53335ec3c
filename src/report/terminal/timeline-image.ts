import picocolors from 'picocolors'
import type { Trace } from '../../analysis/types.ts'
import { formatTimeline } from './timeline.ts'

/** What fits in the 600 pixels that Vitest's UI gives an image. */
const TERMINAL = { columns: 78, colors: picocolors.createColors(false) }
const LINE_HEIGHT = 16

const escapeXml = (text: string): string =>
  text
    .toWellFormed()
    .replace(/[\p{Cc}\ufffe\uffff]/gu, ' ')
    .replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`)

/** Timelines as SVG. Vitest's UI shows an attached image in place, and joins the lines of a text. */
export function timelineImage(traces: Trace[]): string {
  const lines = traces.flatMap((trace) => `${formatTimeline(trace, TERMINAL, false)}\n`.split('\n'))
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="600" height="${(lines.length + 1) * LINE_HEIGHT}" font-family="monospace" font-size="12">`,
    '<style>text { white-space: pre }</style>',
    '<rect width="100%" height="100%" fill="white"/>',
    ...lines.map(
      (line, index) => `<text x="12" y="${(index + 1.5) * LINE_HEIGHT}">${escapeXml(line)}</text>`,
    ),
    '</svg>',
  ].join('\n')
}
