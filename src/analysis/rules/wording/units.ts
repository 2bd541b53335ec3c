import type { Phrases } from './wording.ts'

export interface Unit {
  dimension: string
  /** In the dimension's base unit. Currencies and temperatures have none. */
  size?: number
}

const DAY = 86_400
const SIZES: Record<string, Record<string, number | undefined>> = {
  money: { dollar: undefined, euro: undefined, pound: undefined, yuan: undefined, currency: undefined },
  percent: { percent: 1 },
  temperature: { celsius: undefined, fahrenheit: undefined, kelvin: undefined, degree: undefined },
  time: {
    ms: 0.001,
    second: 1,
    minute: 60,
    hour: 3600,
    day: DAY,
    week: 7 * DAY,
    month: 30.4 * DAY,
    year: 365 * DAY,
  },
  length: {
    mm: 0.001,
    cm: 0.01,
    metre: 1,
    km: 1000,
    inch: 0.0254,
    foot: 0.3048,
    yard: 0.9144,
    mile: 1609.344,
  },
  mass: { mcg: 1e-6, mg: 0.001, gram: 1, kg: 1000, tonne: 1e6, ounce: 28.3495, lb: 453.592 },
  volume: { ml: 0.001, litre: 1, gallon: 3.78541, cup: 0.2366 },
  speed: { mps: 1, kmh: 1 / 3.6, mph: 0.44704, knot: 0.51444 },
  data: { byte: 1, kb: 1e3, mb: 1e6, gb: 1e9, tb: 1e12 },
  power: { watt: 1, kw: 1e3, mw: 1e6 },
  energy: { wh: 1, kwh: 1e3, mwh: 1e6 },
}

export const UNITS: Record<string, Unit> = Object.fromEntries(
  Object.entries(SIZES).flatMap(([dimension, sizes]) =>
    Object.entries(sizes).map(([name, size]) => [name, { dimension, size }]),
  ),
)

/** Written alike in every language. */
export const UNIT_SYMBOLS: Record<string, Phrases> = {
  dollar: '$, usd, cad, aud',
  euro: '€, eur',
  pound: '£, gbp',
  yuan: '¥, ￥, cny, rmb, jpy',
  currency: '₹, ₩, inr, chf, sek, nok, dkk, mxn, brl, pln',
  percent: '%, pct',
  celsius: '° c, ℃, celsius',
  fahrenheit: '° f, ℉, fahrenheit',
  kelvin: 'kelvin',
  degree: '°',
  ms: 'ms',
  second: 's, sec, secs',
  minute: 'min, mins',
  hour: 'h, hr, hrs',
  mm: 'mm',
  cm: 'cm',
  metre: 'm',
  km: 'km',
  foot: 'ft',
  mile: 'mi',
  mcg: 'mcg, µg',
  mg: 'mg',
  gram: 'g',
  kg: 'kg',
  ounce: 'oz',
  lb: 'lb, lbs',
  ml: 'ml',
  litre: 'l',
  mps: 'm / s, mps',
  kmh: 'km / h, kph, kmh',
  mph: 'mph',
  byte: 'byte, bytes',
  kb: 'kb, kib, ki',
  mb: 'mb, mib',
  gb: 'gb, gib, gi',
  tb: 'tb, tib',
  watt: 'w, watt, watts',
  kw: 'kw',
  mw: 'mw',
  wh: 'wh',
  kwh: 'kwh',
  mwh: 'mwh',
}
