import { instructions as de } from '../wording/de/instructions.ts'
import { instructions as en } from '../wording/en/instructions.ts'
import { instructions as es } from '../wording/es/instructions.ts'
import { instructions as fr } from '../wording/fr/instructions.ts'
import { identifyLanguage } from '../wording/identify.ts'
import type { InstructionWording } from '../wording/instruction-wording.ts'
import { instructions as zh } from '../wording/zh/instructions.ts'

const TABLES: Record<string, InstructionWording> = { en, zh, es, de, fr }

export const WORDINGS: InstructionWording[] = Object.values(TABLES)

/** The table for a text's language, or else `usual`. A terse line often gives no sign of its own. */
export const wordingOf = (text: string, usual: InstructionWording = en): InstructionWording =>
  TABLES[identifyLanguage(text) ?? ''] ?? usual
