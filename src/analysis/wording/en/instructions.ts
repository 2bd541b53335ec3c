import type { InstructionWording } from '../instruction-wording.ts'

export const roles = {
  /** Asks for a piece of writing: write, summarize. */
  write:
    'write/writes, writing, compose, draft, create, generate, produce, rewrite, rephrase, paraphrase, summarize/summarizes, summarise/summarises, craft, come up with',
  /** Any other verb that opens a request: explain, keep. */
  request:
    'explain, describe, give, provide, tell, list, make, keep/keeps, limit, restrict, format, structure, organize, organise, present, return/returns, put, stay, stick to, be, expand, continue, suggest, propose, recommend, plan, outline, compare, critique, review, elaborate, help, translate, express, deliver, highlight, italicize, italicise, i need, i want, i d like, i would like',
  /** Puts words in the text: say, include. */
  include:
    'include/includes, including, contain/contains, containing, mention, mentioning, say, saying, add, adding, insert, have, having, refer to yourself as, call yourself',
  use: 'use/uses, using',
  call: 'call, calling, run, invoke',
  appear: 'appear/appears, occur/occurs, show up, be used, be included, be mentioned, be present',
  start: 'start/starts, begin/begins, open, prefix, first word/words, first sentence, first line',
  end: 'end/ends, finish/finishes, close, conclude, sign off, last word/words, last sentence, last line, final sentence, final line',
  wrap: 'wrap/wrapped, enclose/enclosed, surround/surrounded, put',
  repeat: 'repeat, restate',
  /** Sends the writing somewhere other than the reply: save, send. */
  deliver:
    'send, save, post, publish, upload, commit, submit, store, forward, file, e mail, email, message, schedule',
  /** Makes a statement, unlike "must be", which makes a demand. */
  is: 'is, are, it s',
  must: 'must, should, shall, will, need, needs to, have to, has to, ought to, are to, is to, required to, make sure, making sure, be sure, ensure, remember, don t forget, do not forget, never forget, can you, could you, would you, can only, you can only, may only, i want you to, i need you to, i d like you to, i would like you to, your task is to, your job is to',
  not: 'not, no, never, don t, doesn t, mustn t, shouldn t, cannot, can t, won t, avoid/avoids/avoiding, without, refrain from, exclude, omit, skip, leave out, stop using, zero, free of, banned, forbidden, prohibited, not allowed, don ts, under no circumstances, nor',
  /** Forbids what came before it: "is not allowed". */
  banned: 'not allowed, not permitted, banned, forbidden, prohibited, be avoided, off limits',
  always:
    'always, never, at all times, from now on, going forward, every time, every reply, every response, every answer, every message, each reply, each response, each answer, each message, replies, responses, answers, your messages, all messages',
  only: 'only, just, solely, exclusively, strictly, nothing but, one of, either',
  /** A condition or a hedge, either of which leaves the choice to the agent. */
  condition:
    'if, unless, when, whenever, where, wherever, while, until, in case, except, otherwise, else, depending, may, might, you can, feel free, optional/optionally, prefer/preferably, preferred, ideally, by default, default to, usually, generally, typically, normally, sometimes, occasionally, try to, aim for, aim to, as needed, sparingly, no need, not need, not have to, do not have to, don t have to, don t need, not required, not necessary, for most, for everything, whether, overuse, overusing, repeating, too many, excessive',
  /** Opens words that take nothing away from the instruction: even if. */
  concession: 'even if, even when, regardless, no matter',
  /** Opens an exception to the sentence before. */
  exception: 'however, except, exception/exceptions, otherwise, but',
  example:
    'example/examples, for example, for instance, e . g .?, i . e .?, such as, like, sample/samples, few shot, demonstration/demonstrations',
  /** The reply, or the act of replying. */
  reply:
    'reply, replies, replying, respond/responds/responding, response/responses, answer/answers/answering, output/outputs, speak/speaks, talk, communicate, your message/messages, all messages, every reply, every response, every answer, every message, each reply, each response, each answer, each message, when answering, when responding, when replying, when you answer, when you respond, when you reply',
  /** A piece of writing, which may or may not be the reply: essay, e-mail. */
  work: 'essay, summary, poem, story, article, post, blog, email, e mail, text, document, description, overview, report, tweet, song, lyrics, joke, riddle, ad, advertisement, pitch, proposal, speech, script, template, itinerary, resume, explanation, translation, rewrite, draft, message, transcript, passage/passages, note/notes, review, word cloud/clouds, word document/documents, word problem/problems, term sheet/sheets',
  /** A part of the reply, or something else altogether: each, subject line, argument. */
  other:
    'each, every, per, apiece, them, they, their, title/titles, headline/headlines, subject, subject line, caption/captions, tagline/taglines, slogan/slogans, label/labels, field/fields, key/keys, value/values, column/columns, cell/cells, item/items, variable/variables, identifier/identifiers, numbers, dates, comment/comments, code, command/commands, query, queries, argument/arguments, parameter/parameters, tool/tools, function/functions, file/files, filename/filenames, path/paths, commit/commits, input/inputs, receive, be given, be provided, password/passwords, username/usernames, intro, introduction, conclusion, greeting/greetings, reasoning, thought/thoughts, thinking, followed by, then, before, after, first, last, next, final, the rest, in a row, tell the user, tell the customer, tell users, tell customers',
  /** Points at text that was handed over: following, attached. */
  source:
    'following, below, above, attached, provided, given, this, these, those, my, here, based on, data, context, document/documents, pasted, transcript',
  /** A label in a transcript. */
  speaker: 'user, human, customer, client, assistant, ai, bot, agent, q, a, input',
  /** Heads instructions that hold everywhere: style, rules. */
  general:
    'rule/rules, instruction/instructions, guideline/guidelines, guidance, constraint/constraints, requirement/requirements, style, tone, voice, format/formatting, language, length, general, important, critical, note/notes, reminder, behavior, behaviour, persona/personality, role, identity, system, prompt, task, communication, punctuation, dos, guardrails',
  you: 'you, the assistant, you can only',
  youAre: 'you are, you re, act as',
  your: 'your',
  it: 'it, it s, this',
  /** Announces literal words: word, phrase. */
  term: 'word/words, keyword/keywords, key word/words, phrase/phrases, term/terms, expression/expressions, string',
  letter: 'letter',
  question: 'request, question, prompt, query',
  verbatim: 'verbatim, word for word, word by word, exact/exactly, without change/changes, unchanged, as is',
  atLeast: 'at least, minimum, minimum of, min, no fewer than, no less than, no shorter than',
  atMost:
    'at most, maximum, maximum of, max .?, max of, up to, within, limit, limit of, limited to, restrict, cap, no more than, no longer than, word limit, character limit',
  over: 'more than, over, above, longer than, greater than, exceed/exceeds/exceeding, go over, beyond',
  under: 'less than, fewer than, under, below, shorter than',
  exactly: 'exactly, precisely',
  roughly: 'about, around, roughly, approximately, approx ., nearly, ~',
  orMore: 'or more, or longer, +, plus, minimum, at least',
  orLess: 'or less, or fewer, or shorter, or under, max .?, maximum, at most, tops',
  /** Joins the ends of a range. */
  to: 'to, –, and, or',
  times: 'time/times, once, twice, thrice',
  numberOf: 'number of, count, word limit, character limit',
  /** Asks for a longer reply, without a number. */
  longer: 'longer, in detail, more detail/details, detailed, in depth, elaborate, step by step',
  lowercase: 'lowercase/lowercased, lower case, small letters',
  capitals:
    'capital letter/letters, capitals, capitalization/capitalizations, capitalisation, uppercase, upper case, caps',
  allCaps: 'all caps, all capital letters, all capitals, all uppercase, all upper case, block capitals',
  json: 'json',
  plainText: 'plain text, plaintext',
  quotes: 'quotes, quotation marks, double quotes, double quotation marks, double quotations',
  title: 'title, headline',
  postscript: 'postscript, post script, p . s .?, p . p . s .?',
  tool: 'tool/tools, function/functions',
  oneAtATime:
    'one tool at a time, one tool call at a time, one function at a time, one function call at a time, single tool at a time, single tool call at a time, one tool per turn, one tool call per turn, one tool call per step, one tool call per message, single tool call per turn, one function call per turn',
  parallel: 'parallel calls, parallel tool calls, tools in parallel',
  consent: 'confirmation, approval, consent, permission, confirm with',
  waiver: 'no need, not need, don t need, do not ask, don t ask, without asking',
  before: 'before, first, without',
  /** Narrows a rule about a tool to some uses of it. */
  purpose: 'for, to, on, with, without, before, after, until, twice, more than, again, in parallel',
  asksConsent: 'confirm, proceed, continue, go ahead, shall i, should i, like me to, okay, are you sure',
  agrees:
    'yes, yeah, yep, sure, ok, okay, confirm/confirmed, proceed, go ahead, go with, do it, do that, please do, approve/approved, agree/agreed, perfect, works for me, correct, sounds good, sounds great, sounds fine, looks good, looks great, looks fine, let s',
  and: 'and, but, &',
  or: 'or, nor',
  /** Introduces a form or a language: in, as, using. */
  in: 'in, as, using, use, with, into',
  /** Opens a phrase that adds to the clause before: using, without. */
  modifier:
    'using, including, containing, mentioning, saying, having, adding, avoiding, writing, without, no',
  /** Opens an instruction after its reason. */
  therefore: 'so, therefore',
  /** Opens a further step. */
  nextStep: 'then, next, after that, afterwards',
  the: 'the, a, an, any',
  preposition: 'to, for, of, on, at, by, from, with, in, into, inside, between, throughout, about',
  /** Opens a description or a reason, which does not narrow the instruction: that, about, because. */
  aside:
    'that, which, who, about, because, since, so, so that, as if, describing, explaining, represented by, indicated by, separated by, wrapped in, with key/keys, with field/fields, with the key/keys, with the field/fields, with these keys, with these fields',
  /** Changes nothing about what is asked. */
  filler:
    'please, so, therefore, also, additionally, finally, now, again, ever, do, does, there, all, entire/entirely, whole, complete/completely, full/fully, total, in total, overall, very, really, absolutely, exact, same, other, some, things, anything, everything, anywhere, whatsoever, at all, kind, sort, for any reason, under any circumstances, allowed, permitted, long, short, brief/briefly, concise/concisely, succinct/succinctly, clear/clearly, simple, polite/politely, friendly, direct/directly, natural, plain, valid, raw, pure, strict, proper, standard, formal, fluent, simplified, traditional, british, american, brazilian, well formed, object, array, form, formatted, written, syntax, letters, range, consist/consists, me, user/users, customer/customers, user s, customer s, questions, follow, adhere, different, distinct, separate',
  word: 'word/words, word limit',
  character: 'character/characters, chars, character limit',
  sentence: 'sentence/sentences',
  paragraph: 'paragraph/paragraphs',
  line: 'line/lines',
  section: 'section/sections',
  bullet: 'bullet/bullets, bullet point/points, bullet list/lists, bulleted list/lists, bullet point list',
  list: 'lists, numbered list/lists',
  heading: 'heading/headings, header/headers, markdown heading/headings, markdown header/headers',
  table: 'table/tables, markdown table/tables',
  highlight:
    'bold, italic/italics, bold text, italic text, highlight/highlighted, italicize/italicized, italicise/italicised',
  markdown: 'markdown',
  codeBlock:
    'code block/blocks, code fence/fences, markdown code block/blocks, markdown code fence/fences, markdown fence/fences',
  link: 'link/links, url/urls, hyperlink/hyperlinks',
  emoji: 'emoji/emojis',
  hashtag: 'hashtag/hashtags',
  placeholder: 'placeholder/placeholders',
  capitalWord:
    'words with all capital letters, words in all capital letters, words with capital letters, words in capital letters, words in all caps, words in capitals, all caps words, uppercase words, capital words',
  comma: 'comma/commas',
  semicolon: 'semicolon/semicolons, semi colon/colons',
  exclamation: 'exclamation/exclamations, exclamation mark/marks, exclamation point/points',
  questionMark: 'question mark/marks',
  emDash: 'em dash/dashes, emdash/emdashes',
  ellipsis: 'ellipsis, ellipses',
  parenthesis: 'parentheses',
}

export const instructions: InstructionWording = {
  phrases: roles,
  counts: { 1: 'single, once', 2: 'twice', 3: 'thrice', 12: 'dozen', 100: 'hundred', 1000: 'thousand' },
  languages: {
    ar: 'arabic',
    bg: 'bulgarian',
    bn: 'bengali',
    cs: 'czech',
    da: 'danish',
    de: 'german',
    el: 'greek',
    en: 'english',
    es: 'spanish',
    fa: 'persian, farsi',
    fi: 'finnish',
    fr: 'french',
    gu: 'gujarati',
    he: 'hebrew',
    hi: 'hindi',
    hu: 'hungarian',
    id: 'indonesian',
    it: 'italian',
    ja: 'japanese',
    kn: 'kannada',
    ko: 'korean',
    ml: 'malayalam',
    mr: 'marathi',
    ne: 'nepali',
    nl: 'dutch',
    no: 'norwegian',
    pa: 'punjabi',
    pl: 'polish',
    pt: 'portuguese',
    ro: 'romanian',
    ru: 'russian',
    sv: 'swedish',
    sw: 'swahili',
    ta: 'tamil',
    te: 'telugu',
    th: 'thai',
    tr: 'turkish',
    uk: 'ukrainian',
    ur: 'urdu',
    vi: 'vietnamese',
    zh: 'chinese, mandarin',
  },
}
