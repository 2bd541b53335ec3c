import { sentencesOf } from '../analysis/rules/reading/words.ts'
import { type Candidate, changedNames, textOfPrompt } from './candidate.ts'
import { wordsIn } from './guards.ts'

/** Whether `after` drops a sentence of `before`: half its words or more are in no one sentence of `after`. */
export function deletesText(before: Candidate, after: Candidate): boolean {
  const wordsBySentence = (text: string): string[][] =>
    text
      .split('\n')
      .flatMap((line) => sentencesOf(line))
      .map((sentence) => wordsIn(sentence))
      .filter(({ length }) => length)
  return changedNames(before, after).some((name) => {
    const kept = wordsBySentence(textOfPrompt(after, name)).map((words) => new Set(words))
    return wordsBySentence(textOfPrompt(before, name)).some(
      (words) => !kept.some((other) => words.filter((word) => other.has(word)).length > words.length / 2),
    )
  })
}
