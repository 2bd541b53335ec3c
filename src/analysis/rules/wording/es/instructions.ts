import type { Glossary } from '../wording.ts'

export const instructions: Glossary = {
  '≥': 'al menos, (?:como )?mínimo(?: de)?',
  '≤': '(?:como |un )?máximo(?: de)?, hasta, no más de',
  '>': 'más de, super(?:ar|es)',
  '<': 'menos de',
  not: 'nunca, jamás, sin, evita, ni',
  always: 'siempre',
  if: 'si, cuando, salvo, excepto, a menos que, puedes, por defecto, preferiblemente, intenta',
  reply: 'respond(?:er?|as?), contestar?, respuestas?',
  say: 'incluy(?:e|as), mencion(?:a|es), digas',
  start: 'empie(?:za|ces), comienza',
  end: 'termin(?:a|es), acaba',
  in: 'en, con',
  or: 'o',
  the: 'el, las?, los, un, de, tus?, por favor, s[oó]lo, únicamente, us(?:ar?|es?), utili(?:zar?|ces?), escrib(?:e|as?), mantén, debe[sn]?, ser, tener, válido',
  word: 'palabras?',
  character: 'caracteres',
  sentence: 'frases?, oraci(?:ón|ones)',
  paragraph: 'párrafos?',
  bullet: 'viñetas',
  1: 'una(?: sola)?',
}
