import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { Recognizer } from './recognizer.ts'
import { Redactor } from './redact.ts'

const SECRET = 'Zx81qW4eR7tY0uI3oP6aS9dF'
const hidden = (value) => JSON.stringify(new Redactor().value(value, true))

test.for([
  ...['ghp_', 'github_pat_', 'sk_live_', 'sk-ant-api03-', 'xoxb-1234-', 'glpat-', 'AIzaSyA1b2c3', 'hf_'].map(
    (prefix) => `Bad credentials (${prefix}${SECRET})`,
  ),
  `connect ECONNREFUSED postgres://app:${SECRET}@db.internal:5432/shop`,
  `redis://:${SECRET}@cache:6379`,
  `mysql://app:p@ss#${SECRET}@db/shop`,
  `https://${SECRET}@o1.ingest.example/42`,
  `/next?to=${encodeURIComponent(`amqp://app:${SECRET}@mq/`)}`,
  `Server=db;User Id=sa;Password=${SECRET};Encrypt=true`,
  `host=db user=app password=${SECRET} dbname=shop`,
  `PORT=3000\nSTRIPE_KEY=${SECRET}\nDEBUG=1`,
  `export DB_PASS="${SECRET}"`,
  `SECRET_KEY_BASE=${SECRET}`,
  `database:\n  password: ${SECRET}\n`,
  JSON.stringify(JSON.stringify({ config: { clientSecret: SECRET } })),
  `<wsse:Password Type="text">${SECRET}</wsse:Password>`,
  `<login apiKey="${SECRET}"/>`,
  `mutation { logIn(user: "ann", token: "${SECRET}") { id } }`,
  `curl -H "Authorization: Bearer ${SECRET}" --silent`,
  `curl -H 'x-rapidapi-key: ${SECRET}'`,
  `mysql --password ${SECRET} shop`,
  `https://files.example/a.png?X-Amz-Expires=300&X-Amz-Signature=${SECRET}`,
  `https://a.blob.example/a.png?sv=2024&sig=${SECRET}%3D`,
  `https://api.telegram.org/bot123456789:AA${SECRET}abcdefghi/sendMessage`,
  `https://hooks.slack.com/services/T0001/B0001/${SECRET}`,
  `https://api.example/token/${SECRET}/orders`,
  `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.${SECRET}`,
  `-----BEGIN RSA PRIVATE KEY-----\n${SECRET}\n${SECRET}\n-----END RSA PRIVATE KEY-----`,
  `DB_PASSWORD=Zq7(<${SECRET}`,
  `**Password:** ${SECRET}`,
  `Password: \`${SECRET}\``,
  `password      = "${SECRET}"`,
  `POSTGRES_PASSWORD: ${SECRET}`,
  'Uid=sa;Pwd=qW4e99;',
  `AccountName=shop;AccountKey=${SECRET}==;`,
  `curl -u admin:${SECRET} https://api.example`,
  `Set-Cookie: session=${SECRET}; Path=/`,
  `env:\n  - name: DB_PASSWORD\n    value: ${SECRET}`,
  JSON.stringify([{ name: 'DB_PASSWORD', value: SECRET }]),
  { env: [{ name: 'DB_PASSWORD', value: SECRET }] },
  { auth: { user: 'ann', pass: 'qW4e99' } },
  { api_keys: [SECRET] },
  { params: { api_key: SECRET } },
  { env: { MAILGUN_KEY: SECRET } },
  { note: `It is ${SECRET}.`, password: SECRET },
])('hides the secret in %j', (value) => {
  expect(hidden(value)).not.toContain('qW4e')
})

test.for([
  'https://docs.example/search?key=refund_window_days&token=usdc&page_token=CiAKGjBpNDd2Nmp2Zml2cXRwYjBp',
  { token: 'usdc', key: 'a8f3k2m9x7q1w5e4', secret: 'Add more butter', password: 'required' },
  { token: '0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48', nextPageToken: SECRET, idempotency_key: SECRET },
  { type: 'thinking', signature: SECRET, max_tokens: 1000 },
  'Your password is expired. Reset your password: https://shop.example/reset/4711',
  'password = form.cleaned_data["password1"]\napi_key = os.environ["OPENAI_API_KEY"]\ntoken = get_token(2)',
  'OPENAI_API_KEY=your-api-key-here\nDB_PASSWORD=$DB_PASSWORD\nTOKEN_URL=https://id.example/token',
  'postgres://postgres:postgres@localhost:5432/app and https://user:password@host.example',
  'https://shop.example:8443/users/@ann and ann@shop.example',
  'sk-learn-for-beginners-and-experts, hf_hub_download_with_retries, npm_package_devDependencies_vitest',
  'commit 9fceb02d0ae598e95dc970b74767f19372d61af8, order 550e8400-e29b-41d4-a716-446655440000',
  { password: 'weak', labels: { password: 'Contraseña' }, forgotPassword: '/account/forgot?x=1' },
  'Your password is 8-64 characters long. token = base64url_encode',
  'docker://alpine:3.19@sha256:c5b1261d6d3e and hf_hub_download_v2beta3',
  'Boarding pass: BP-20270102-17A. Bearer bonds are rare.',
])('leaves %j', (value) => {
  expect(hidden(value)).toBe(JSON.stringify(value))
})

describe('a variable', () => {
  function hides(name, value) {
    const recognizer = new Recognizer()
    recognizer.addVariables({ [name]: value })
    return new Redactor([], recognizer).text(`It is ${value} now`) === 'It is [REDACTED] now'
  }

  test.for([
    ['DB_PASSWORD', 'swordfish'],
    ['PGPASSWORD', 'hunter2'],
    ['SMTP_PASS', 'correct horse battery'],
    ['CRM_TOKEN', 'crm-live-north'],
    ['JWT_SECRET', 'keyboard-cat'],
    ['MAPS_KEY', `a#${SECRET}!`],
    ['API_KEYS', SECRET],
    ['DB_PW', 'hunter2'],
    ['SECRET', 'keyboardcat'],
    ['STORAGE_CONNECTION_STRING', `AccountName=shop;AccountKey=${SECRET}==`],
    ['OPENAI_API_KEY_2', SECRET],
    ['AWS_SECRET_ACCESS_KEY', `/${SECRET}/a+b`],
    ['DATABASE_URL', `postgres://app:${SECRET}@db/shop`],
    ['ALERT_WEBHOOK_URL', `https://alerts.example/in/${SECRET}`],
  ])('%s is hidden', ([name, value]) => expect(hides(name, value)).toBe(true))

  test.for([
    ['PWD', '/tmp/Zx81qW4e'],
    ['POSTGRES_PASSWORD', 'postgres'],
    ['SORT_KEY', 'created_at'],
    ['JIRA_KEY', 'PLATFORM'],
    ['MAX_TOKENS', '12800000'],
    ['STRIPE_PUBLISHABLE_KEY', SECRET],
    ['SSH_KEY_PATH', '/home/ann/.ssh/id_ed25519'],
    ['GOOGLE_APPLICATION_CREDENTIALS', '/etc/Zx81/account.json'],
    ['AUTH_PROVIDER', 'github-enterprise'],
    ['DATABASE_URL', 'postgres://db.internal/shop'],
  ])('%s is not', ([name, value]) => expect(hides(name, value)).toBe(false))
})

test('a password that the model made up is left, and one that it was given is not', () => {
  const redactor = new Redactor()
  const call = (password) =>
    redactor.event({ name: 'tool.call', data: { id: '1', name: 'sign_up', input: { password } } }).data.input
  expect(redactor.text('My password is Given#2026')).toBe('My password is [REDACTED]')
  expect([call('Given#2026'), call('Fresh#2027')]).toEqual([
    { password: '[REDACTED]' },
    { password: 'Fresh#2027' },
  ])
})

const TRACES = join(import.meta.dirname, '../../../shared/data/traces')

test.skipIf(!existsSync(TRACES)).for(['tau-bench', 'agentdojo', 'livemcpbench', 'ragtruth'])(
  'nothing is hidden in the public traces of %s',
  (set) => {
    const lines = readFileSync(join(TRACES, `${set}.jsonl`), 'utf8')
      .trim()
      .split('\n')
    const redactor = new Redactor()
    for (const { messages } of lines.map((line) => JSON.parse(line))) {
      redactor.recognizer.hear(messages.filter(({ role }) => role === 'assistant'))
      redactor.value(messages, true)
    }
    expect([...redactor.placeholders.numbers.keys()]).toEqual([])
  },
)
