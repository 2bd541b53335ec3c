/** How sentences are built. */
export const grammar = {
  /** Phrases that only look like a negation or an admission, such as "don't worry". Phrases inside them are ignored. */
  idiom: `do not worry/hesitate/forget/miss/mind, not to worry, no need to worry, no worries/problem/trouble/doubt, not a problem
    nothing to worry, not only/just, no longer than, no/not more/less/later/fewer than, whether or not, why not, can not wait
    no/without any? further? error/errors/issue/issues/problem/problems/failure/failures/regressions/trouble/incident
    no further action, do not need to do anything, nothing else/more/further, sorry for the wait, error handling/message/messages/rate, available in`,
  /** Denies its whole clause. */
  negation: `not, never, cannot, neither, nor, none, nothing, nobody, unable, unavailable, lack/lacks/lacking, no longer
    absent, prohibited, disallowed, forbidden, ineligible, false, disabled, is/are/turned/switched off, yet to, failed to, sold out, out of stock, ❌, ✗`,
  /** Denies only what follows it. */
  without: 'no, non, without, except, excluding, instead of, rather than, zero',
  clauseBreak: `but, however, although, though, while, whereas, so, because, since, which, otherwise, despite, then, as is/are, with no
    yet it/they/there/i/we/you/he/she/the/your/its/their/this/is/are/was/were/has/have/still
    and it/they/there/i/we/you/he/she/the/your/its/their/this/is/are/was/were/has/have/had/does/do/did/can/will/no/not/also`,
  comparison: `than, versus, vs, compared, instead, unlike, from … to, same as, previous*, original*, former*, before
    up/down from, rather, other, both, respectively, between, replac*, exchang*, switch*, chang*, upgrad*, downgrad*`,
  contrast: 'but, however, although, though',
  copula: 'is, was, are',
  /** Opens a new clause after a comma. */
  subject: 'it, they, there, we, i, you, he, she, the, this',
  /** Denies the word that it is joined to: "nut-free". */
  denyingSuffix: 'free, less',
  /** Refers to the agent or the user, and not to a third party or thing. */
  speaker: 'i, me, my, we, us, let, you',
}

/** What makes a clause something other than a statement of fact. */
export const stances = {
  plan: `i/we will/shall/can/could/would/should/must/might/may, i/we am/are going/about/happy/ready/able to, let me/is/us, lets
    i/we also/now/first/just/still? need/want/plan/intend/have to, i/we am/are now? creating/adding/writing/going/trying
    next step/steps, the/my plan is, to do, todo`,
  advice: `please, i/we would? also/strongly/highly? suggest/recommend/advise/propose, you should/could/might/must/would
    you will? need/want/have to, you may want/wish/need, you can also/try/always/ask/contact/call/use/run/visit/reach
    it is/would/may/might be? … best/worth/wise/advisable/recommended/important/essential/helpful, good idea, make/be sure
    recommendation*, suggestion*, tip/tips :, one way to, suggested/proposed plan/steps/schedule, plan :, how/what about, one option, alternatively, would be/need/work/have/give/make
    ^ just/simply/first/next/finally/also/now/maybe/and/or consider/try/check/use/add/run/set/ask/take/call/go/keep/open/start
    ^ consider/try/check/use/add/run/ask/take/bring/call/contact/visit/go/keep/avoid/remember/allow/wait/enjoy/follow/see
    ^ click/select/choose/enter/put/make/give/pack/wear/leave/head/aim/look/talk/speak/consult/seek/reach/ensure/be/get/stay
    ^ start/begin/stop/open/set/change/create/remove/install/restart/update/raise/increase/reduce/turn/book/plan with/at/by/a/an/the/it/your/them/on/off
    ^ do not`,
  condition:
    'if, unless, once, whenever, when you, as soon as, in case, assuming, provided that, should you, whether, until, depending',
  example: `e . g, for example/instance, example/examples, something like, formatted like, look like, ids/numbers/codes look/looks like, ( like
    the format, format :, placeholder, suppose, hypothetical*, imagine, template`,
  general: `usually, typically, generally, normally, commonly, often, in general, tend/tends to, as a rule, by default, in most cases
    means, stands for, refers to, known as, happens/occurs when, can cause/take/help/happen/lead, common, typical, standard, should, the default, recommends, guideline*, most people, must be, can only, can not be, also called/known`,
  hedge: `may, might, possibl*, probabl*, perhaps, maybe, likely, unlikely, appear/appears, seem/seems, suggests, assum*, presumably
    could, i think/believe/guess/suspect/expect, unsure, uncertain, not sure, looks like, estimated`,
  /** Says that something is not known. */
  unknown: `not … say/specif*/mention*/state/stated/list/listed/show/shown/indicat*/given/known/clear/recorded/disclos*/confirm*/tell
    no … information/info/data/details/mention/record/indication, not … information/info/data/details, unknown, unclear, unspecified
    no … mentioned/specified/listed/provided, information about/on/regarding
    unable to answer/determine/find/tell, not … find/determine/see/know`,
  courtesy: `anything else, other/more/further/any questions, further/additional/more help/assistance, let me know if, feel free
    do not hesitate/forget/worry, hope this/that/you/it, happy/glad to help, have a great/good/nice/wonderful/safe, thank you, thanks, you are welcome
    i understand/appreciate/apologize/realize, as requested`,
  greeting: '^ hi/hello/hey/thanks/bye/goodbye/ok/okay, ^ thank you',
  asking: `please provide/confirm/tell/share/specify/send/give/check/reply, could/can you provide/confirm/tell/share/specify/send/give/check
    let me know what/which/when/where/who/whether/how/your/the, tell me what/which/when/where/who/how/your/the`,
  /** Tells the agent to keep to its sources. */
  keepToSources: `based/rely only/solely/strictly/exclusively on, only/solely/strictly based on, use/using/from only the … context/information/data/documents/passages/sources/results/text
    only use/using/from the … context/information/data/documents/passages/sources/results/text
    not add any? extra/outside/new information, derived from the
    summari* the/this following/given? text/article/document/passage/news, summary of the/this following/given? text/article/document/passage/news`,
}

export const functionWords = `a about above across after again against all along already also although always am among an and another any anything
are around as at be because been before being below between both but by can cannot could did do does doing down during each either else etc even ever
every few for from further had has have having he her here hers him his how however i if in into is it its itself just let many may me might more most
much must my near neither no nor not now of off on once one ones only onto or other others our out over own per please quite rather s same shall she
should since so some something still such than that the their them then there these they this those though through throughout thus to too toward
towards under unless until up upon us very via was we well were what when where whereas whether which while who whom whose why will with within without
would yes yet you your yours yourself`
