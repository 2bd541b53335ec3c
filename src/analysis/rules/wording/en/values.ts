/** Words that appear next to figures, identifiers and quotations. */
export const valueCues = {
  approximate:
    'about, around, approx*, roughly, nearly, almost, over, under, than, close to, at least, above, below, ~, ≈, <, >',
  computed: `total*, subtotal, sum, altogether, combined, together, overall, in all, adds/add up, works/work out, comes/come/came to, makes, averag*, mean, median
    differen*, gap, than, save/saves/saved/saving/savings, remain*, left, leaves/leaving, net, due, owe, worth, refund*, extra, additional, more, less, fewer
    increas*, decreas*, rose, fell, grew, dropped, cheaper, higher, lower, discount, tax, each, per, spent, =, ≈, ×, +`,
  identifierLabel: `id, number, no ., code, reference, ref, confirmation, tracking, ticket, order, invoice, booking, case, account, transaction
    sku, commit, ending in/with, #`,
  /** Introduces a part of an identifier. */
  partial: 'ending, ends, last',
  /** Introduces a number that is no quantity, such as a port. */
  naming: `port, http, status, error, code, line, lines, page, ending in?, step, option, passage, source, item, section, chapter, part
    call, dial, exit, phase, figure, table, period, day, week, top, #`,
  relativeDate: `today, tonight, tomorrow, yesterday, monday/tuesday/wednesday/thursday/friday/saturday/sunday, day after/before, end of, asap
    next/following/previous/same/this/last/a/one/two/three day/days/night/nights/week/weeks/weekend/month/months/year, in … days/weeks/months, christmas, new year`,
  timeZone:
    'utc, gmt, est, edt, cst, cdt, pst, pdt, cet, cest, bst, ist, jst, et, pt, time zone, timezone, time',
  range: 'to, through, thru, until, till, –, —',
  speech: `said, says, say, saying, wrote, writes, states/stated/stating, reads, quote*, told, called it, calls it, describ*, noted/notes/noting
    comment*, replied, write, testified, put it, called, declar*, words, according to, message, mention*, conclude*, warns/warned`,
  citing:
    'according to, based on, as … explains/says, says/states/shows/reports/lists/contains/explains/confirms/mentions/recommends, source, per, see, ] (',
  theSource:
    'the/this/that/their/its … page/article/document/file/report/site/website/paper/docs/documentation/post/readme/guide/policy',
  /** Says what something has. */
  offers:
    'include/includes/including, offer/offers, feature/features, comes/come with, also, has, have, provide/provides, equipped, serves, boasts',
  per: 'per',
}

const SMALL =
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'

export const numbers = Object.fromEntries([
  ...SMALL.split(' ').entries(),
  ...TENS.split(' ').map((word, index) => [20 + 10 * index, word]),
])

export const units = {
  dollar: 'dollar/dollars',
  euro: 'euro/euros',
  currency: 'cent/cents, rupee/rupees, franc/francs, yen, yuan, peso/pesos',
  percent: 'percent, per cent, percentage points',
  celsius: 'degree/degrees celsius/c, centigrade, temp/temperature c',
  fahrenheit: 'degree/degrees fahrenheit/f, temp/temperature f',
  degree: 'degree/degrees, temp/temperature',
  ms: 'millisecond/milliseconds/millis',
  second: 'second/seconds',
  minute: 'minute/minutes',
  hour: 'hour/hours',
  day: 'day/days/night/nights, business/working/calendar day/days',
  week: 'week/weeks',
  month: 'month/months',
  year: 'year/years/yr/yrs',
  mm: 'millimet*',
  cm: 'centimet*',
  metre: 'metre/metres/meter/meters',
  km: 'kilomet*',
  inch: 'inch/inches',
  foot: 'foot/feet',
  yard: 'yard/yards',
  mile: 'mile/miles',
  mcg: 'microgram*',
  mg: 'milligram*',
  gram: 'gram/grams',
  kg: 'kilogram*, kilo/kilos',
  tonne: 'tonne/tonnes/ton/tons',
  ounce: 'ounce/ounces',
  lb: 'pound/pounds',
  ml: 'millilit*',
  litre: 'litre/litres/liter/liters',
  gallon: 'gallon/gallons',
  cup: 'cup/cups',
  mps: 'metres/meters per second',
  kmh: 'kilomet* per/an hour',
  mph: 'miles per/an hour',
  knot: 'knot/knots',
  kb: 'kilobyte*',
  mb: 'megabyte*',
  gb: 'gigabyte*',
  tb: 'terabyte*',
}

export const calendar = {
  months:
    'january|jan february|feb march|mar april|apr may june|jun july|jul august|aug september|sept|sep october|oct november|nov december|dec'.split(
      ' ',
    ),
  daySuffix: 'st|nd|rd|th',
  joiner: 'of|the',
  morning: 'am|a\\.m\\.?|in the morning',
  afternoon: 'pm|p\\.m\\.?|in the afternoon|in the evening',
  hourSuffix: "o'clock",
  noon: 'noon|midday',
  midnight: 'midnight',
}
