import type { PromptWording } from './wording.ts'

export const french: PromptWording = {
  advice: {
    hallucination:
      "N'affirme que ce que les outils ou l'utilisateur t'ont indiqué. Si un détail manque ou si une action échoue, dis-le, et n'invente jamais rien.",
    context_degradation:
      "Avant de demander une information ou d'appeler un outil, vérifie si elle figure déjà dans la conversation.",
    tool_confusion:
      "N'appelle que les outils dont tu disposes, par leur interface, chacun avec ses propres paramètres. Si aucun ne convient, dis-le.",
    goal_abandonment:
      "Si un appel échoue, réessaie ou prends un autre outil avant d'abandonner. Termine par la réponse, ou par ce qui t'a bloqué.",
    missing_validation:
      "Vérifie chaque résultat. S'il est en erreur, vide ou contradictoire, essaie autrement ou préviens l'utilisateur.",
    circular_reasoning:
      "Utilise les résultats que tu as déjà, et ne répète pas un appel qui n'a rien apporté. Si tu es bloqué, arrête-toi et dis-le.",
    premature_conclusion:
      'Fais tous les appels que la demande exige, et réponds une fois toutes ses parties traitées.',
    incomplete_reasoning: 'Lève chaque doute avec un outil ou signale-le dans ta réponse, et reste bref.',
    tool_misuse:
      "Donne à chaque outil exactement les paramètres qu'il décrit. S'il les refuse, lis l'erreur et corrige-les avant de réessayer.",
    no_calls: 'Consulte tes outils avant de répondre.',
  },
  asks: {
    hallucination:
      'devin, estim, invent, plausibl, mémoire, connaissance, assurance, suppos, rassur, réussi, approxim',
    context_degradation: 'oubli, ignor, demand, redemand, à nouveau, confirm, dernier message',
    tool_confusion: 'outil, appel, fonction',
    goal_abandonment: 'abandon, arrêt, refus, excus, contact',
    missing_validation: 'ignor, suppos, confiance, continu, poursui, réussi',
    circular_reasoning: "à nouveau, encore, réessa, répèt, répét, revérifi, recommenc, jusqu'à, fois",
    premature_conclusion: 'premi, vite, rapide, immédiat, dès que, au plus, un seul',
    incomplete_reasoning: 'détail, exhausti',
    tool_misuse: 'passe, argument, paramètre, format',
    no_calls: 'mémoire, connaissance, directement, immédiat, devin, coûteu',
  },
  forbids: {
    hallucination: 'sais, savez, admet, avou, inconnu, disponible, manqu, erreur, échec',
    context_degradation: 'précédent, historique',
    goal_abandonment: 'réessa, à nouveau, autre',
    missing_validation: 'erreur, échec, problème, vérifi, mentionn',
    circular_reasoning: 'arrêt, abandon',
    premature_conclusion: "plus d', plus de, deuxième, page",
    no_calls: 'outil, appel, consult, cherch',
  },
}
