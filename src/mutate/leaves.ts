export type Path = (string | number)[]

export interface LeafAtPath {
  path: Path
  value: string | number | boolean
}

const isData = (value: unknown): value is object =>
  Array.isArray(value) ||
  (typeof value === 'object' &&
    value !== null &&
    [Object.prototype, null].includes(Object.getPrototypeOf(value)))

/** The strings, numbers and booleans in plain data. Instances are skipped, as a copy would lose private fields. */
export function leavesOf(value: unknown, path: Path = [], parents: unknown[] = []): LeafAtPath[] {
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
    return [{ path, value }]
  if (!isData(value) || parents.includes(value)) return []
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value)
  return entries.flatMap(([key, child]) => leavesOf(child, [...path, key], [...parents, value]))
}

/** A copy that differs in one leaf. */
export function withLeaf<Data>(data: Data, { path: [key, ...path], value }: LeafAtPath): Data {
  if (key === undefined) return value as Data
  const child = withLeaf(Reflect.get(data as object, key), { path, value })
  return (Array.isArray(data) ? data.with(Number(key), child) : { ...data, [key]: child }) as Data
}
