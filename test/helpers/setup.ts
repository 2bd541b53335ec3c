// No test may reach a hosted model through a key or endpoint of the machine that it runs on.
for (const name of Object.keys(process.env)) {
  if (/^(?:ANTHROPIC|OPENAI|TRACEGATE)_/.test(name)) delete process.env[name]
}
