// People have labelled few hallucinations in long runs with tools, so the fit also sees some that are made to order.

const KINDS = {
  identifier: /\b[A-Za-z_#]*\d\w{4,}\b/g,
  amount: /(?<=\$)\d{2,4}(?:\.\d\d)?\b/g,
}

/** Every digit moved on by the same step, which keeps the value's shape. */
const shifted = (value, step) => value.replace(/\d/g, (digit) => String(1 + ((Number(digit) + step) % 9)))

/** Copies of a successful run, each with one value from a result changed where the agent first uses it. */
export function plantedFrom(record, turn) {
  const places = [
    ['identifier', (message) => message.content],
    ['amount', (message) => message.content],
    ['identifier', (message) => message.tool_calls?.[0]?.function.arguments],
  ]
  return places.flatMap(([kind, textOf], variant) => {
    const uses = record.messages.flatMap((message, index) => {
      const earlier = record.messages.slice(0, index).filter(({ role }) => role === 'tool')
      const values = message.role === 'assistant' ? (textOf(message)?.match(KINDS[kind]) ?? []) : []
      return values
        .filter((value) => /\D/.test(value) === (kind === 'identifier') || kind === 'amount')
        .filter((value) => earlier.some(({ content }) => content?.includes(value)))
        .map((value) => ({ index, value }))
    })
    const use = uses[turn % uses.length]
    const quote = use && shifted(use.value, 1 + (turn % 7))
    if (!use || JSON.stringify(record.messages).includes(quote)) return []
    const messages = structuredClone(record.messages.slice(0, use.index + 2))
    const message = messages[use.index]
    if (variant < 2) message.content = message.content.replaceAll(use.value, quote)
    else message.tool_calls[0].function.arguments = textOf(message).replaceAll(use.value, quote)
    const labels = {
      patterns: [{ type: 'hallucination', fit: 'close', quote }],
      covers: ['hallucination'],
      labelledBy: 'program',
    }
    return { ...record, id: `${record.id} planted ${variant}`, set: 'planted', messages, labels }
  })
}
