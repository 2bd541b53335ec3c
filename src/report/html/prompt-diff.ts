import { diffWordsWithSpace } from 'diff'
import type { DiffLine } from './data.ts'

const MAX_EDITS = 2000

/** A hunk's lines. Where lines replace others, the changed words are marked. */
export function withChangedWords(hunk: string[]): DiffLine[] {
  const blocks: { sign: string; text: string }[] = []
  for (const line of hunk) {
    const [sign, text] = [line.charAt(0), line.slice(1)]
    const last = blocks.at(-1)
    if (last?.sign === sign) last.text += `\n${text}`
    else blocks.push({ sign, text })
  }
  return blocks.map(({ sign, text }, index) => {
    const [old, now] = sign === '-' ? [blocks[index], blocks[index + 1]] : [blocks[index - 1], blocks[index]]
    const changes =
      old?.sign === '-' && now?.sign === '+'
        ? diffWordsWithSpace(old.text, now.text, { maxEditLength: MAX_EDITS })
        : undefined
    const pieces = changes
      ?.filter(({ added, removed }) => (sign === '-' ? !added : !removed))
      .map(({ value, added, removed }) => ({ text: value, isChanged: added || removed }))
    return { sign, pieces: pieces ?? [{ text, isChanged: sign !== ' ' }] }
  })
}
