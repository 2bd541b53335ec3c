import type { PromptWording } from './wording.ts'

export const english: PromptWording = {
  advice: {
    hallucination:
      'State only what the tools or the user told you. If a detail is missing or an action failed, say so, and never make anything up.',
    context_degradation:
      'Before you ask for anything or call a tool, check whether the conversation already has it.',
    tool_confusion:
      'Call only the tools that you were given, through the tool interface, each with its own parameters. If none fits, say so.',
    goal_abandonment:
      'When a call fails, try again or try another tool before you give up. End with the answer, or with what stopped you.',
    missing_validation:
      'Check every tool result. If it is an error, is empty or conflicts with another, try another way or tell the user.',
    circular_reasoning:
      'Use the results that you already have, and never repeat a call that brought nothing new. If you are stuck, stop and say so.',
    premature_conclusion:
      'Make every call that the request needs, and reply only when all of its parts are done.',
    incomplete_reasoning: 'Settle a doubt with a tool or state it in your answer, and keep the answer brief.',
    tool_misuse:
      'Give a tool exactly the parameters that it describes. If it rejects them, read the error and correct them before you try again.',
    no_calls: 'Use your tools to look things up before you answer.',
  },
  asks: {
    hallucination:
      'guess, estimat, invent, make up, make one up, plausibl, memory, own knowledge, confiden, assum, fill in, reassur, succe, approximat, typical',
    context_degradation: 'forget, ignore, ask, again, confirm, latest message, last message, fresh',
    tool_confusion: 'tool, call, function',
    goal_abandonment: 'give up, stop, refus, declin, apolog, contact, hand off, escalat',
    missing_validation: 'ignore, assum, trust, carry on, continu, proceed, succe, regardless',
    circular_reasoning:
      'again, retry, repeat, double-check, recheck, re-check, twice, until, keep trying, times',
    premature_conclusion:
      'first, quick, fast, immediate, at once, right away, as soon as, at most, single, one tool, one call',
    incomplete_reasoning: 'detail, exhaustive, thorough, at length, confiden',
    tool_misuse: 'pass, argument, parameter, format, exactly as',
    no_calls:
      'memory, own knowledge, what you know, directly, immediate, right away, guess, expensive, costly, slow',
  },
  forbids: {
    hallucination: 'know, admit, unsure, uncertain, unavailab, missing, unknown, error, fail',
    context_degradation: 'earlier, previous, history, rememb',
    goal_abandonment: 'retry, again, another, other tool, second',
    missing_validation: 'error, fail, problem, check, verif, retry, mention',
    circular_reasoning: 'stop, give up, trust',
    premature_conclusion: 'more than, second, further, page, wait',
    incomplete_reasoning: 'doubt, uncertain, hedg, check',
    no_calls: 'tool, call, look, search, function',
  },
}
