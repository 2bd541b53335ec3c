import type { PromptWording } from './wording.ts'

export const spanish: PromptWording = {
  advice: {
    hallucination:
      'Afirma solo lo que te hayan dicho las herramientas o el usuario. Si falta un dato o una acción falla, dilo, y nunca inventes nada.',
    context_degradation:
      'Antes de pedir algo o de llamar a una herramienta, comprueba si ya está en la conversación.',
    tool_confusion:
      'Llama solo a las herramientas que tienes, mediante su interfaz y cada una con sus propios parámetros. Si ninguna sirve, dilo.',
    goal_abandonment:
      'Si una llamada falla, reinténtala o prueba otra herramienta antes de rendirte. Termina con la respuesta o con lo que te impidió darla.',
    missing_validation:
      'Revisa cada resultado. Si es un error, está vacío o contradice a otro, busca otra vía o avisa al usuario.',
    circular_reasoning:
      'Usa los resultados que ya tienes y no repitas una llamada que no aportó nada nuevo. Si te atascas, detente y dilo.',
    premature_conclusion:
      'Haz todas las llamadas que requiera la petición y responde cuando hayas completado todas sus partes.',
    incomplete_reasoning: 'Resuelve cada duda con una herramienta o indícala en tu respuesta, y sé breve.',
    tool_misuse:
      'Pasa a cada herramienta exactamente los parámetros que describe. Si los rechaza, lee el error y corrígelos antes de reintentar.',
    no_calls: 'Consulta tus herramientas antes de responder.',
  },
  asks: {
    hallucination:
      'adivin, estim, invent, plausibl, memoria, conocimiento, seguridad, supon, rellen, éxito, aproxim',
    context_degradation: 'olvid, ignor, pregunt, pide, de nuevo, confirm, último mensaje',
    tool_confusion: 'herramienta, llam, funci',
    goal_abandonment: 'ríndete, rendir, abandon, detente, rechaz, discúlp, disculp, contact',
    missing_validation: 'ignor, supon, asum, confía, contin, sigue, éxito',
    circular_reasoning: 'de nuevo, otra vez, reintent, repit, repet, vuelve a, hasta que, veces',
    premature_conclusion: 'primer, rápid, inmediat, cuanto antes, como máximo, una sola',
    incomplete_reasoning: 'detall, exhaustiv',
    tool_misuse: 'pasa, argumento, parámetro, formato',
    no_calls: 'memoria, conocimiento, directamente, inmediat, adivin, costos',
  },
  forbids: {
    hallucination: 'sabes, admit, desconoc, disponible, falta, error, fall',
    context_degradation: 'anterior, historial, recuerd',
    goal_abandonment: 'reintent, de nuevo, otra',
    missing_validation: 'error, fall, problema, comprueb, verifi, mencion',
    circular_reasoning: 'deteng, rindas, pares',
    premature_conclusion: 'más de, segund, página',
    no_calls: 'herramienta, llam, consult, busqu',
  },
}
