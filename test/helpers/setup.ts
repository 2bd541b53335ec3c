// No test may reach a hosted model through a key or endpoint of the machine that it runs on.
for (const name of Object.keys(process.env)) {
  if (/^(?:ANTHROPIC|OPENAI|TRACEGATE|AWS|GOOGLE|GEMINI|AI_GATEWAY|COHERE|OLLAMA)_/.test(name))
    delete process.env[name]
}
Object.assign(process.env, {
  METADATA_SERVER_DETECTION: 'none',
  AWS_EC2_METADATA_DISABLED: 'true',
  ANTHROPIC_CONFIG_DIR: '/nonexistent',
})
