import type { Glossary } from '../wording.ts'

export const instructions: Glossary = {
  '≥': 'mindestens',
  '≤': 'höchstens, maximal, bis zu',
  '>': 'mehr als, länger als',
  '<': 'weniger als, unter',
  not: 'nicht, nie(?:mals)?, keine?n?, ohne, vermeiden?',
  always: 'immer, stets',
  if: 'wenn, falls, sofern, außer, kannst, standardmäßig, möglichst, bei',
  reply: 'antwort(?:e|en|est)?, ausgabe',
  say: 'sage?, erwähne',
  start: 'beginnen?',
  end: 'beenden?',
  in: 'auf, im, mit, als',
  or: 'oder',
  // Words that change nothing about what is asked.
  the: 'der, die, das, den, dem, du, sie, deine[nr]?, ihre, bitte, nur, ausschließlich, verwenden?, (?:be)?nutzen?, schreibe?n?, halte, muss, musst, müssen, soll(?:st|en)?, sein, lang, gültigem',
  word: 'wort(?:en?)?, wörtern?',
  character: 'zeichen',
  sentence: 'satz, sätzen?',
  paragraph: 'absatz, absätzen?',
  bullet: 'stichpunkten?, aufzählungspunkten?',
  1: 'ein(?:em|en)?(?: einzigen)?',
}
