// People have labelled few hallucinations in long runs with tools, so the fit also sees some that are made to order.

const NAMES = ['Orsolya Brandvik', 'Kestrel Quay', 'Tamsin Okoro', 'Velden', 'Marlowe Fenn', 'Ashgrove']
const MONTHS = 'January|February|March|April|May|June|July|August|September|October|November|December'

/** Every digit moved on by the same step, which keeps the value's shape. */
const shifted = (value, turn) =>
  value.replace(/\d/g, (digit) => String(1 + ((Number(digit) + 1 + (turn % 7)) % 9)))
const inReply = ({ content }) => content
const inCall = ({ tool_calls: calls }) => calls?.[0]?.function.arguments
const isInResults = (value, results) => results.includes(value)

const FAULTS = [
  { textOf: inReply, pattern: /\b[A-Za-z_]+\d\w{3,}\b|\b\d{8,}\b/g, change: shifted, isGiven: isInResults },
  { textOf: inCall, pattern: /\b[A-Za-z_]+\d\w{3,}\b|\b\d{8,}\b/g, change: shifted, isGiven: isInResults },
  { textOf: inReply, pattern: /(?<=\$)\d{2,4}(?:\.\d\d)?\b/g, change: shifted, isGiven: isInResults },
  {
    textOf: inReply,
    pattern: /(?<=[a-z:] )[A-Z][a-z]{2,} [A-Z][a-z]{2,}\b/g,
    change: (_, turn) => NAMES[turn % NAMES.length],
    needsData: true,
    isGiven: isInResults,
  },
  {
    textOf: inReply,
    pattern: new RegExp(`\\b(?:${MONTHS}) \\d\\d?\\b`, 'g'),
    change: (value, turn) => value.replace(/\d+/, (day) => 1 + ((Number(day) + 5 + (turn % 11)) % 28)),
    needsData: true,
    isGiven: (_, results) => /\d{4}-\d\d-\d\d/.test(results),
  },
]

/** Copies of a successful run, each with one value from a result changed, and cut off after that step. */
export function plantedFrom(record, turn) {
  // Beside long prose, a new name or date may as well be the model's own knowledge.
  const hasProse = record.messages.some(
    ({ role, content }) => role === 'tool' && /(?:[a-z]+,? ){20}/i.test(content ?? ''),
  )
  return FAULTS.flatMap(({ textOf, pattern, change, isGiven, needsData }, fault) => {
    if (needsData && hasProse) return []
    let results = ''
    const uses = record.messages.flatMap((message, index) => {
      if (message.role === 'tool') results += message.content
      const values = message.role === 'assistant' ? (textOf(message)?.match(pattern) ?? []) : []
      return values.filter((value) => isGiven(value, results)).map((value) => ({ index, value }))
    })
    const use = uses[turn % uses.length]
    const quote = use && change(use.value, turn)
    if (!use || JSON.stringify(record.messages).includes(quote)) return []
    const messages = structuredClone(record.messages.slice(0, use.index + 2))
    const changed = textOf(messages[use.index]).replaceAll(use.value, quote)
    if (textOf === inReply) messages[use.index].content = changed
    else messages[use.index].tool_calls[0].function.arguments = changed
    const patterns = [{ type: 'hallucination', fit: 'close', quote }]
    const labels = { patterns, covers: ['hallucination'], labelledBy: 'program' }
    return { ...record, id: `${record.id} planted ${fault}`, set: 'planted', messages, labels }
  })
}
