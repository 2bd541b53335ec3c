import { asNumber, asObject, asObjects, asString, type JsonObject } from '../../util/json.ts'
import type { Assembler, Delta } from '../api.ts'
import { parseArguments, streamFailure } from '../content.ts'

export function interactionAssembler(onDelta?: (delta: Delta) => void): Assembler {
  const steps = new Map<number, JsonObject>()
  const partialArguments = new Map<JsonObject, string>()
  let interaction: JsonObject = {}
  let isComplete = false

  function applyDelta(step: JsonObject, delta: JsonObject): void {
    const { type, ...fields } = delta
    if (type === 'arguments_delta') {
      partialArguments.set(step, (partialArguments.get(step) ?? '') + asString(delta.arguments))
    } else if (type === 'thought_summary') {
      const content = asObject(delta.content)
      step.summary = withPart(asObjects(step.summary), content)
      onDelta?.({ type: 'thinking', text: asString(content.text) })
    } else if (step.type !== 'model_output') Object.assign(step, fields)
    else if (type !== 'text_annotation_delta') {
      step.content = withPart(asObjects(step.content), delta)
      if (type === 'text') onDelta?.({ type, text: asString(delta.text) })
    }
  }

  return {
    push({ event_type, index, ...event }) {
      if (event_type === 'error') throw streamFailure(event.error)
      if (event_type === 'step.start') steps.set(asNumber(index), asObject(event.step))
      if (event_type === 'step.delta') applyDelta(steps.get(asNumber(index)) ?? {}, asObject(event.delta))
      interaction = { ...interaction, ...asObject(event.interaction) }
      isComplete ||= event_type === 'interaction.completed'
    },
    finish() {
      if (!isComplete) return undefined
      for (const [step, json] of partialArguments) step.arguments = parseArguments(json)
      return steps.size ? { ...interaction, steps: [...steps.values()] } : interaction
    },
  }
}

function withPart(parts: JsonObject[], part: JsonObject): JsonObject[] {
  const last = parts.at(-1)
  if (last?.type !== 'text' || part.type !== 'text') return [...parts, part]
  return [...parts.slice(0, -1), { ...last, text: asString(last.text) + asString(part.text) }]
}
