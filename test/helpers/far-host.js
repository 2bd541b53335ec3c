// Preloaded with --import. It gives the scripted model on loopback a name that is not this machine's.
const send = globalThis.fetch

globalThis.fetch = async (input, init) => {
  const url = String(input.url ?? input).replace('https://model.example', process.env.FAR_HOST)
  if (new URL(url).hostname !== '127.0.0.1') throw new Error(`A test tried to reach ${url}`)
  return send(input.url ? new Request(url, input) : url, init)
}
