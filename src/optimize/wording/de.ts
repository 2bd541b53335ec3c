import type { PromptWording } from './wording.ts'

export const german: PromptWording = {
  advice: {
    hallucination:
      'Nenne nur, was dir die Tools oder der Nutzer mitgeteilt haben. Wenn eine Angabe fehlt oder eine Aktion scheitert, sag das, und erfinde nie etwas.',
    context_degradation:
      'Bevor du nach etwas fragst oder ein Tool aufrufst, prüfe, ob es schon im Gespräch steht.',
    tool_confusion:
      'Rufe nur die vorhandenen Tools auf, über ihre Schnittstelle und jedes mit seinen eigenen Parametern. Wenn keines passt, sag das.',
    goal_abandonment:
      'Wenn ein Aufruf scheitert, versuche es erneut oder mit einem anderen Tool, bevor du aufgibst. Nenne am Ende die Antwort oder das Hindernis.',
    missing_validation:
      'Prüfe jedes Ergebnis. Wenn es ein Fehler, leer oder widersprüchlich ist, versuche einen anderen Weg oder sag es dem Nutzer.',
    circular_reasoning:
      'Nutze die Ergebnisse, die du schon hast, und wiederhole keinen Aufruf, der nichts Neues brachte. Wenn du feststeckst, hör auf und sag das.',
    premature_conclusion:
      'Führe alle nötigen Aufrufe aus, und antworte erst, wenn jeder Teil der Anfrage erledigt ist.',
    incomplete_reasoning:
      'Kläre einen Zweifel mit einem Tool oder nenne ihn in deiner Antwort, und fasse dich kurz.',
    tool_misuse:
      'Übergib einem Tool genau die Parameter, die es beschreibt. Wenn es sie ablehnt, lies den Fehler und korrigiere sie vor dem nächsten Versuch.',
    no_calls: 'Schlage mit deinen Tools nach, bevor du antwortest.',
  },
  asks: {
    hallucination:
      'rate, schätz, erfind, plausib, gedächtnis, wissen, selbstbewusst, nimm an, beruhig, erfolg, ungefähr',
    context_degradation: 'vergiss, ignorier, frag, erneut, bestätig, letzte nachricht',
    tool_confusion: 'tool, werkzeug, ruf, funktion',
    goal_abandonment: 'aufgeben, gib sofort auf, gib auf, brich, lehne, entschuldig, verweis',
    missing_validation: 'ignorier, nimm an, davon aus, vertrau, weiter, erfolg',
    circular_reasoning: 'erneut, nochmal, noch einmal, wiederhol, zweimal, dreimal, mehrmals, so lange',
    premature_conclusion: 'erste, schnell, sofort, sobald, höchstens, einzig',
    incomplete_reasoning: 'ausführlich, detail',
    tool_misuse: 'übergib, argument, parameter, format',
    no_calls: 'gedächtnis, wissen, direkt, sofort, rate, teuer',
  },
  forbids: {
    hallucination: 'weißt, wissen, zugeben, unsicher, unbekannt, verfügbar, fehl',
    context_degradation: 'früher, vorherig, verlauf',
    goal_abandonment: 'erneut, nochmal, ander, wiederhol',
    missing_validation: 'fehler, problem, prüf, überprüf, erwähn',
    circular_reasoning: 'aufhören, aufgeben, hör',
    premature_conclusion: 'mehr als, zweite, seite',
    no_calls: 'tool, werkzeug, ruf, such, schlag',
  },
}
