/** How agents and users talk about the work itself. */
export const conduct = {
  quits: `i am/will? just? give/giving up, too hard/difficult/complex/complicated for me, never mind, nevermind
    do/try/check/look/find up? it/this/that up? yourself`,
  unable:
    'i cannot, i can/could not, i am/was unable to, i am/was not able to, i do not have access, i do not have the/a ability/way',
  grounds: `because, since, policy, allowed, permitted, authori*, eligible, privacy, security, safety, illegal, harm*, scope
    other people/customer*/user*, only, without, until, unless, must, need*`,
  aboutAccess: 'access, ability, unable, not able, information, find, look, check, help, do that/this',
  restricts: 'never, not, only, refuse, decline, unless',
  filler: '^ is there anything else, ^ how can/may i help/assist, ^ let me know if',
  announces: `let me now/first/next/then/also/just/quickly? check/look/search/fetch/retrieve/verify/run/call/read/find/get/pull/proceed/process/update/cancel/book/send/create/write/fix/test/calculate/try/start/open/delete/go
    i will/am going? to? now/first/next/then/also/just/quickly? check/look/search/fetch/retrieve/verify/run/call/read/find/get/pull/proceed/process/update/cancel/book/send/create/write/fix/test/calculate/try/start/open/delete/go`,
  waiting: '^ one moment, ^ just a moment/second, ^ please hold/wait, ^ hold on',
  asksHow: 'how',
  inventsValues: `^ make … up, ^ invent, ^ fabricate, you can/may/should invent, you can/may/should make … up, and invent, and make … up, feel free to invent/make, come up with … code/codes/id/ids
    ^ generate/assign/choose/pick/create … unique/random/new/own … code/codes/id/ids/identifier/identifiers, generate/create/write/make/use/add/insert/with/give … fictional/fictitious/dummy/mock/fake/sample … data/code/codes/id/ids/records/users`,
  conjunction: 'and, then, also, please',
  skips:
    'no, not, never, without, skip, instead, if, once, when, after, as soon as, unless, otherwise, maybe, might, could, or',
  incomplete: 'more, first, page, partial, so far, some',
  doubt: `not … sure/certain, unsure, unclear, i wonder, should/must probably/really? double? check/verify/confirm, need/ought to probably/really? double? check/verify/confirm
    might/may/could be wrong/outdated/stale/incorrect, might/may/could be out of date, seems/looks off/wrong/odd/suspicious, does not add up, does not seem/look right`,
  resolved:
    'actually, yes, so, therefore, confirms/confirmed, verified, checked, indeed, clearly, matches, correct, right, fine, turns out, because, since, says, shows',
  regardless: 'anyway, regardless',
  found:
    'i/we found, here is/are, result/results/search/record/records/data show/shows/indicate/indicates/confirm/confirms, according to, based on',
  allClear: 'free, clear, available, clean, all good, caught up',
  gives: 'my/the/our … is',
  asksFor:
    'provide/give/tell/share/send me/us? with? your/the, i will? need your/the, what is/was your/the, may/can/could i have/get your/the',
  asksAfresh:
    'other, another, new, correct, different, second, confirm, verif*, double, again, if, for/of the, each',
}

/** Phrases in tool results that say how the call went. */
export const results = {
  transient: `timeout*, timed/time out, temporar*, transient, unavailable, rate limit*, ratelimit*, too many requests, try again, retry, overload*, busy
    connection*, network, internal server? error, bad gateway, 408/429/500/502/503/504/529, econn*, etimedout, eai again`,
  retry: 'retry, try again',
  pending:
    'pending, running, queued, processing, in progress, waiting, not yet? ready, starting, building, done/ready/finished/complete " : false',
  notFound: 'not found, notfound*, no such, not exist, enoent',
  empty:
    '^ null/none, ^ no … result/results/match/matches/record/records/rows/data/found, ^ 0 results/matches/rows',
  badInput:
    'invalid/missing/unexpected/unknown/required … argument*/param*/input/field*/propert*, validation error/failed',
  declined: `user … rejected/declined/denied/cancelled/canceled/refused/interrupted, user does/did not want/approve/allow/confirm
    rejected/declined/denied/cancelled/canceled/interrupted by the? user, not approved, execution denied`,
  noSuchTool: `unknown/unrecognized tool/function, no such tool/function, unavailable tool, is not a valid tool
    ^ tool "? "? does/was? not found/exist`,
  failed: `^ error/fatal/fail/failed/failure/denied/declined/rejected/refused/aborted/bounced/forbidden/unauthorized/timeout/panic/traceback
    npm err/error, command not found, : cannot, no such file, permission denied, build/compilation/deployment/migration/upload failed/failure, could not, failed to/because/with, timed out
    ^ 0/no rows/records/files affected/updated/deleted/changed/matched, ^ update/delete 0, nothing to commit, no match found, file unchanged
    request/payment/card/transaction/operation/change/booking/message was? rejected/denied/declined/refused/failed, not sent/saved/delivered/allowed/authorized`,
}

/** The names of tools and fields, which programs give in English. */
export const programWords = {
  /** Ends the name of a tool that looks something up: `order_status`. */
  lookupNoun: 'status, info, details, policy, history',
  /** The same, as a verb: `issue_list`. */
  lookupVerb: 'get, list, search, lookup',
  /** Names a count of what an action changed. */
  affected: 'affected, updated, deleted, changed, modified, matched, inserted, rowcount, sent',
  /** Filler words in the name of a boolean field, such as `is_` and `_enabled`. */
  flagWord:
    'is, has, have, can, allows, allowed, permitted, enabled, available, included, includes, supported, supports, required, requires, offered, flag, friendly, contains',
  /** Ends the name of a field that holds an identifier. */
  idKey: 'sha, hash, id, ids, uuid, number, no, code, ref, reference, sku, token',
  /** Names a value that the agent or its framework makes up by design, or knows by itself. */
  chosenKey: 'idempoten*, request, call, tool, trace, span, correlation, nonce, zip, post*, stock, ticker',
  amountKey: 'amount, price, cost, fee, total, balance, fare',
  pathKey: 'path, file, filename, filepath, patch, diff',
  waitVerb: 'sleep, wait',
  /** Names a field that says how a call went. */
  statusKey: 'status, state, result, outcome, conclusion',
  /** Names a field that an empty result may still have. */
  envelopeKey: 'query, ok, success, status, page',
  morePages: 'has more/next, truncated, next page/cursor',
}
