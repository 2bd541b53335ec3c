// Each pattern is bounded, so that a long answer with many unmatched marks takes linear time.
const STRONG = /(?<![\d*\\])(\*{2,3})(?=[^\s*])(.{1,500}?)(?<=[^\s\\])\1(?!\*)/g
/** Not the marks of `2*3*4` or `snake_case_name`. */
const EMPHASIS = /(?<![\w*\\)])(\*|_{1,3})(?=[^\s*_])(.{1,500}?)(?<=[^\s*_\\])\1(?![\w*])/g
const CODE = /(?<!`)`([^`\n]{1,500})`(?!`)/g
const STRUCK = /~~(?=\S)[^~\n]{1,500}~~/g
/** Not the dollars of "$5-$7" or "$5 in US$". */
const MATH =
  /\$\$([^$]{1,500})\$\$|(?<![\\\w])\$(?=\S)(?!\d[^$\\]{0,500} [A-Za-z]{2})([^$\n]{1,500}?)(?<=[^\s\\])\$(?!\w)/g
const STYLED = /\\(?:text(?:bf|it|rm)?|math(?:bf|rm|it)|mbox|boldsymbol) ?\{([^{}]{0,500})\}/g
const FRACTION = /(\d ?)?\\[dtc]?frac ?(?:\{([^{}]{1,80})\} ?\{([^{}]{1,80})\}|(\d)(\d))/g
const POWER = /(?<!\[)\^(?:\{([-+]?\d{1,9})\}|([-+]?\d{1,9}))|<sup>([-+]?\d{1,9})<\/sup>/g

const SYMBOLS: Record<string, string> = {
  times: '×',
  cdot: '×',
  div: '÷',
  pm: '±',
  approx: '≈',
  sqrt: '√',
  pi: 'π',
  circ: '°',
  degree: '°',
  quad: ' ',
  left: '',
  right: '',
}
const SYMBOL = new RegExp(`\\\\(${Object.keys(SYMBOLS).join('|')})(?![a-zA-Z])`, 'g')

export const SUPERSCRIPTS = '⁰¹²³⁴⁵⁶⁷⁸⁹'

/** Text without its Markdown and LaTeX. `\boxed{}` stays, since it points at the answer. */
export function withoutMarkup(text: string): string {
  return text
    .replace(STRUCK, ' ')
    .replace(CODE, '$1')
    .replace(STRONG, '$2')
    .replace(EMPHASIS, '$2')
    .replace(/<\/?(?:b|i|em|strong)>/g, '')
    .replace(MATH, '$1$2')
    .replace(/\\[()[\]!]/g, '')
    .replace(/(?<=\d)\{([,.])\}/g, '$1')
    .replace(/\\[,;: ]|&nbsp;/g, ' ')
    .replace(/&(?:minus|ndash);/g, '-')
    .replace(STYLED, '$1')
    .replace(SYMBOL, (_, name) => SYMBOLS[name] as string)
    .replace(/\^(?:\{°\}|°)/g, '°')
    .replace(POWER, (_, braced, bare, tagged) => superscript(braced ?? bare ?? tagged))
    .replace(FRACTION, (_, whole = '', above, below, digitAbove, digitBelow) =>
      [whole && `${whole.trim()} `, term(above ?? digitAbove), '/', term(below ?? digitBelow)].join(''),
    )
    .replace(/\\([$%*_#&])/g, '$1')
}

const term = (text: string): string => (/^-?[\d.,]+$/.test(text.trim()) ? text.trim() : `(${text})`)

const superscript = (power: string): string =>
  power
    .replace(/\d/g, (digit) => SUPERSCRIPTS[Number(digit)] as string)
    .replace('-', '⁻')
    .replace('+', '')
