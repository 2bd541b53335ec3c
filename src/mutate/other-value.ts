const NAMES = ['Marlow', 'Okafor', 'Lindqvist', 'Tanabe']
const CHINESE_NAMES = ['青岩', '白塔', '云溪']

/**
 * A different number. Its first significant digit changes,
 * so that no rounding or tolerance hides the difference.
 */
export function otherFigure(numeral: string): string {
  const changed = numeral.replace(/[1-9]/, (digit) => String(Number(digit) + (digit < '7' ? 2 : -2)))
  return changed === numeral ? numeral.replace(/0(?!.*0)/, '7') : changed
}

/** The identifier with its last digit changed, as by a copying mistake. */
export const otherIdentifier = (identifier: string): string =>
  identifier.replace(/\d(?=\D*$)/, (digit) => String((Number(digit) + 3) % 10))

/** A name that `text` does not hold. */
export function otherName(name: string, text: string): string {
  const names = /\p{Script=Han}/u.test(name) ? CHINESE_NAMES : NAMES
  return names.find((other) => !text.includes(other)) ?? names.join('')
}
