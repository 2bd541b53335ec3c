import { tracegate } from 'tracegate/plugin'
import { defineConfig } from 'vitest/config'

// The suites behind "On a real model" in docs/optimize.md. Optimize a copy, so that the faults stay.
export default defineConfig({
  plugins: [
    tracegate({
      model: {
        id: 'smollm3-3b-q4',
        api: 'openai',
        baseURL: 'http://127.0.0.1:8089/v1',
        params: { max_tokens: 200, chat_template_kwargs: { enable_thinking: false } },
      },
      optimize: { model: { id: 'rewriter', api: 'openai', baseURL: 'http://127.0.0.1:8099/v1' } },
    }),
  ],
})
