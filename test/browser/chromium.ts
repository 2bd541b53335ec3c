import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']

export function launchChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    NAMES.map((name) => join(folder, name)),
  )
  const executablePath = process.env.CHROMIUM_PATH || onPath.find((file) => existsSync(file))
  if (!executablePath) throw new Error('These tests need Chromium. Put it on PATH, or set CHROMIUM_PATH.')
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
}
