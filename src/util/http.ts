/** From Node 22, an `import` of this module also loads all of `fetch`, which costs each worker about 20 ms. */
export const http: typeof import('node:http') = process.getBuiltinModule('node:http')
