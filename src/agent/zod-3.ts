import type * as z3 from 'zod/v3'
import { z } from 'zod/v4'
import type { JsonObject } from '../util/json.ts'

type Definition = z3.ZodFirstPartySchemaTypes['_def']
type Check = z.core.$ZodCheck<never>

/**
 * zod 3 cannot produce a JSON Schema, so the schema is rebuilt in zod 4, which can. Third-party converters give
 * different output and drop descriptions, so upgrading to zod 4 would make recordings stale. The user's own schema
 * still validates the input.
 */
export function zod3ToJsonSchema(schema: unknown): JsonObject {
  const copies = new Map<z3.ZodTypeAny, z.ZodType>()
  function copy(source: z3.ZodTypeAny): z.ZodType {
    let made = copies.get(source)
    if (made) return made
    made = rebuild(source._def, copy)
    // zod 3 hands a description on to each wrapper, as in `.describe('…').nullable()`.
    const { description, innerType, schema: inner = innerType } = source._def
    if (description !== undefined && description !== inner?.description) made = made.describe(description)
    copies.set(source, made)
    return made
  }
  return z.toJSONSchema(copy(schema as z3.ZodTypeAny), { io: 'input' }) as unknown as JsonObject
}

function rebuild(def: Definition, copy: (source: z3.ZodTypeAny) => z.ZodType): z.ZodType {
  switch (def.typeName) {
    case 'ZodString':
      return z.string().check(...(def.checks.flatMap(stringCheck) as z.core.$ZodCheck<string>[]))
    case 'ZodNumber':
      return z.number().check(...(def.checks.flatMap(numberCheck) as z.core.$ZodCheck<number>[]))
    case 'ZodBoolean':
      return z.boolean()
    case 'ZodNull':
      return z.null()
    case 'ZodAny':
    case 'ZodUnknown':
      return z.unknown()
    case 'ZodNever':
      return z.never()
    case 'ZodLiteral':
      return z.literal(def.value)
    case 'ZodEnum':
    case 'ZodNativeEnum':
      return z.enum(def.values)
    case 'ZodArray': {
      const [least, most] = [def.exactLength ?? def.minLength, def.exactLength ?? def.maxLength]
      const array = least ? z.array(copy(def.type)).min(least.value) : z.array(copy(def.type))
      return most ? array.max(most.value) : array
    }
    case 'ZodTuple':
      return z.tuple(def.items.map(copy), def.rest ? copy(def.rest) : (undefined as never))
    case 'ZodObject': {
      const fields = Object.entries<z3.ZodTypeAny>(def.shape())
      const object = z.object(Object.fromEntries(fields.map(([name, field]) => [name, copy(field)])))
      if (def.catchall._def.typeName !== 'ZodNever') return object.catchall(copy(def.catchall))
      return def.unknownKeys === 'strict' ? object.strict() : object
    }
    case 'ZodRecord': {
      // In zod 3, a record need not have every key of an enum.
      const record = /Enum$/.test(def.keyType._def.typeName) ? z.partialRecord : z.record
      return record(copy(def.keyType) as z.ZodString, copy(def.valueType))
    }
    case 'ZodUnion':
    case 'ZodDiscriminatedUnion':
      return z.union(def.options.map(copy))
    case 'ZodIntersection':
      return z.intersection(copy(def.left), copy(def.right))
    case 'ZodLazy':
      return z.lazy(() => copy(def.getter()))
    case 'ZodOptional':
      return copy(def.innerType).optional()
    case 'ZodNullable':
      return copy(def.innerType).nullable()
    case 'ZodDefault':
      return copy(def.innerType).default(def.defaultValue)
    case 'ZodCatch':
      return copy(def.innerType).catch(def.catchValue as never)
    case 'ZodReadonly':
      return copy(def.innerType).readonly()
    case 'ZodEffects':
      return copy(def.schema)
    case 'ZodBranded':
      return copy(def.type)
    case 'ZodPipeline':
      return copy(def.in)
    default:
      throw new Error(`${def.typeName.replace(/^Zod/, '')} cannot be represented in JSON Schema`)
  }
}

function stringCheck(check: z3.ZodStringCheck): Check | Check[] {
  switch (check.kind) {
    case 'min':
      return z.minLength(check.value)
    case 'max':
      return z.maxLength(check.value)
    case 'length':
      return z.length(check.value)
    case 'regex':
      return z.regex(check.regex)
    case 'startsWith':
    case 'endsWith':
      return z[check.kind](check.value)
    case 'includes':
      return z.includes(check.value, { position: check.position })
    case 'datetime':
      return z.iso.datetime({ offset: check.offset, local: check.local, precision: check.precision })
    case 'time':
      return z.iso.time({ precision: check.precision })
    case 'date':
    case 'duration':
      return z.iso[check.kind]()
    case 'ip':
    case 'cidr':
      return check.version ? z[`${check.kind}${check.version}`]() : []
    case 'trim':
    case 'toLowerCase':
    case 'toUpperCase':
      return []
    default:
      return z[check.kind]()
  }
}

function numberCheck(check: z3.ZodNumberCheck): Check | Check[] {
  switch (check.kind) {
    case 'min':
      return (check.inclusive ? z.gte : z.gt)(check.value)
    case 'max':
      return (check.inclusive ? z.lte : z.lt)(check.value)
    case 'multipleOf':
      return z.multipleOf(check.value)
    case 'int':
      return z.int()
    default:
      return []
  }
}
