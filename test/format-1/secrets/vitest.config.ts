import { tracegate } from 'tracegate/plugin'
import { defineConfig } from 'vitest/config'

const redact = [/\d{5}/, /[\w.]{1,64}@example\.com/, 'open/sesame', 'pin-12345-x', process.env.CRM_TOKEN]

export default defineConfig({ plugins: [tracegate({ model: 'scripted', threshold: 1, redact })] })
