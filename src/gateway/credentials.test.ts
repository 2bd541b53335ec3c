import { describe, expect, test } from 'vitest'
import { PLACEHOLDER_KEY } from '../providers/env.ts'
import { credentialsOf, isTokenExchange, withoutCredentials } from './credentials.ts'
import { hideIssued } from './issued.ts'

const SECRET = 'Zx81-420977-secret'
const request = ({ url = '/', headers = {}, body }) => ({
  url: new URL(url, 'https://api.example'),
  headers: new Headers(headers),
  body,
})

describe('credentialsOf', () => {
  const headers = `x-api-key api-key x-goog-api-key x-rapidapi-key ocp-apim-subscription-key private-token x-auth-token
    x-amz-security-token x-shopify-access-token dd-application-key proxy-authorization helicone-auth apikey`
  const parameters = 'key api_key apiKey access_token token appid sig client_secret hapikey auth'
  test.for([
    ...headers.split(/\s+/).map((name) => ({ headers: { [name]: SECRET } })),
    ...parameters.split(' ').map((name) => ({ url: `/?${name}=${SECRET}` })),
    { headers: { authorization: `Bearer ${SECRET}` } },
    { headers: { authorization: `Token token="${SECRET}"` } },
    { headers: { authorization: `Basic ${btoa(`ann:${SECRET}`)}` } },
    { headers: { authorization: `Basic ${btoa(`${SECRET}:`)}` } },
    { headers: { authorization: `Basic ${btoa(`${SECRET}:X`)}` } },
    { headers: { authorization: `SharedAccessSignature sr=a&sig=${SECRET}&se=1` } },
    { headers: { cookie: `lang=en-GB; connect.sid=${SECRET}` } },
    { headers: { cookie: `li_at="${SECRET}"` } },
    { url: `https://ann:${SECRET}@api.example/` },
    { url: `/?X-Amz-Credential=${SECRET}%2F20270101%2Fus-east-1%2Fs3%2Faws4_request` },
    { url: `https://app.azurewebsites.net/api?code=${SECRET}` },
    { body: { auth: { password: SECRET } } },
    ...['client_secret', 'assertion', 'refresh_token', 'code_verifier', 'code'].map((name) => ({
      body: { grant_type: 'any', [name]: SECRET },
    })),
  ])('finds the one in %j', (given) => {
    expect(credentialsOf(request(given))).toContain(SECRET)
  })

  test("takes only the key's id from an AWS signature", () => {
    const authorization = `AWS4-HMAC-SHA256 Credential=${SECRET}/20270101/us-east-1/bedrock/aws4_request, SignedHeaders=host, Signature=0a1b2c3d4e`
    expect(credentialsOf(request({ headers: { authorization } }))).toEqual([SECRET])
  })

  test('takes no plain data for one', () => {
    const names =
      `page_token pageToken nextToken max_tokens sort_key idempotency-key author authority session_id
      client_id code keyword monkey partitionKey token_type`.split(/\s+/)
    const fields = Object.fromEntries(names.map((name) => [name, 'PROJECT-1234']))
    const given = request({
      url: `/?${new URLSearchParams(fields)}`,
      headers: { ...fields, cookie: 'lang=en-GB; author=Ann-Smith; seen=2027-01-01T10:00:00Z' },
      body: {
        ...fields,
        key: 'PROJECT-1234',
        assertion: 'The sky is blue',
        signature: 'Yours, Ann',
        secret: true,
      },
    })
    expect(credentialsOf(given)).toEqual([])
    expect(withoutCredentials(given).body).toEqual(given.body)
    expect([...new URL(withoutCredentials(given).url).searchParams.keys()]).toEqual(names.toSorted())
  })
})

describe('withoutCredentials', () => {
  test.for([SECRET, '', 'undefined', undefined])('gives one form when the variables are %j', (value) => {
    const query = value === undefined ? '' : `&api_key=${value}`
    const body = JSON.parse(JSON.stringify({ grant_type: 'a', client_id: value, client_secret: value }))
    expect(
      withoutCredentials(request({ url: `https://${value}@api.example/t?z=1${query}&a=2`, body })),
    ).toEqual({
      url: 'https://api.example/t?a=2&z=1',
      body: { grant_type: 'a' },
    })
  })

  test('removes what goes with a signature, only beside one', () => {
    const stored = (url) => withoutCredentials(request({ url })).url
    expect(stored('/?X-Amz-Date=1&X-Amz-Signature=2&v=3')).toBe('https://api.example/?v=3')
    expect(stored('/?oauth_nonce=1&oauth_signature=2&Expires=3')).toBe('https://api.example/')
    expect(stored('/?Expires=3')).toBe('https://api.example/?Expires=3')
  })
})

test.for([
  [{ url: '/any', body: { grant_type: 'client_credentials' } }, true],
  [{ url: '/oauth2/v2.0/token' }, true],
  [{ url: '/api/login', body: {} }, true],
  [{ url: '/sessions', body: { email: 'a', password: 'b' } }, true],
  [{ url: '/sessions', body: { topic: 'a' } }, false],
  [{ url: '/v1/messages/count_tokens' }, false],
  [{ url: '/users', body: { password: 'b' } }, false],
])('isTokenExchange(%j) is %s', ([given, expected]) => {
  expect(isTokenExchange(request(given))).toBe(expected)
})

describe('hideIssued', () => {
  test('keeps the headers that a client acts on, without their credentials', () => {
    const headers = new Headers([
      ['date', 'today'],
      ['content-length', '2'],
      ['x-request-id', '1'],
      ['content-type', 'text/plain'],
      ['set-cookie', 'sid=first-1234; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Path=/'],
      ['set-cookie', 'lang=en-GB'],
      ['location', '/next?page=2&access_token=second-1234#id_token=third-1234'],
      ['link', '<https://api.example/?key=f0urth-1234&page_token=p2>; rel="next"'],
    ])
    const { headers: stored, issued } = hideIssued({ headers })
    expect(stored).toEqual({
      'content-type': 'text/plain',
      'set-cookie': `sid=${PLACEHOLDER_KEY}; Path=/\nlang=${PLACEHOLDER_KEY}`,
      'x-request-id': '1',
      location: '/next?page=2',
      link: '<https://api.example/?page_token=p2>; rel="next"',
    })
    expect(issued.toSorted()).toEqual(['f0urth-1234', 'first-1234', 'second-1234', 'third-1234'])
  })

  test.for([
    (token) => ({ access_token: token, token_type: 'Bearer', expires_in: 3600 }),
    (token) => ({ data: [{ token, next_page_token: 'page-2-of-1234', key: 'PROJECT-1234' }] }),
    (token) => `{ "id": 12345678901234567890, "a/": "b",\n  "refresh_token": "${token}" }`,
    (token) => `access_token=${token}&scope=repo`,
    (token) => `<Credentials><SessionToken>${token}</SessionToken></Credentials>`,
    (token) => ({ url: `https://files.example/a?v=1&X-Amz-Signature=${token}` }),
  ])('takes the token out of body %#', (bodyWith) => {
    expect(hideIssued({ headers: new Headers(), body: bodyWith(SECRET) })).toEqual({
      headers: {},
      body: bodyWith(PLACEHOLDER_KEY),
      issued: [SECRET],
    })
  })

  test('leaves data that only has the name of one', () => {
    const body = { token: 'ETH', secret: 'Add more butter', link: 'https://jira.example/?key=PROJECT-1234' }
    expect(hideIssued({ headers: new Headers(), body })).toEqual({ headers: {}, body, issued: [] })
  })
})
