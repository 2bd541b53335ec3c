export type Child = Node | string | false | undefined
type Attributes = Record<string, string | number | boolean | undefined>

function fill<Made extends Element>(
  element: Made,
  attributes: Attributes,
  children: (Child | Child[])[],
): Made {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? '' : String(value))
  for (const child of children.flat()) if (child) element.append(child)
  return element
}

/** Every string becomes a text node. Nothing on this page is ever parsed as HTML. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: (Child | Child[])[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children)
}

export function svg(tag: string, attributes: Attributes = {}, ...children: (Child | Child[])[]): SVGElement {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children)
}

export function button(attributes: Attributes, label: string, onClick: () => void): HTMLButtonElement {
  const element = h('button', { type: 'button', ...attributes }, label)
  element.addEventListener('click', onClick)
  return element
}

export const heading = (text: string): HTMLElement => h('h1', { tabindex: -1 }, text)

export const muted = (...children: Child[]): HTMLElement => h('p', { class: 'muted' }, children)

export function card(title: string, ...children: (Child | Child[])[]): HTMLElement {
  return h('section', { class: 'card' }, h('h2', {}, title), ...children)
}

export interface TableColumn {
  title: Child
  class?: string
}

/** With `named`, the cell at that index is the row's header. */
export function tableRow(columns: TableColumn[], cells: (Child | Child[])[], named?: number): HTMLElement {
  const cellOf = (cell: Child | Child[], index: number): HTMLElement =>
    index === named ? h('th', { scope: 'row' }, cell) : h('td', { class: columns[index]?.class }, cell)
  return h('tr', {}, cells.map(cellOf))
}

/** A table that scrolls sideways on a narrow screen. */
export function table(name: string, columns: TableColumn[], body: HTMLElement): HTMLElement {
  const header = columns.map((column) => h('th', { class: column.class }, column.title))
  return h(
    'div',
    { class: 'table', tabindex: 0, role: 'region', 'aria-label': name },
    h('table', {}, h('thead', {}, h('tr', {}, header)), body),
  )
}

export function focusOn(element: HTMLElement | null): void {
  element?.focus({ preventScroll: true })
  element?.scrollIntoView({ block: 'center', inline: 'center' })
}

export function timeView(time: number | string): HTMLElement {
  const date = new Date(time)
  const text = date.toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })
  return h('time', { datetime: date.toISOString() }, text)
}
