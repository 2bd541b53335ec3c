import { looksGenerated, namesCredential } from '../trace/credential-names.ts'

/** Credentials that their form gives away. Where a pattern has a group, that is the credential. */
const FORMS = [
  /\b(?:sk|rk|gsk|xai|pplx|hf|npm|whsec|glpat|gh[opsur]|github_pat|xox[abeprs])[-_](?=[\w-]{0,200}[\dA-Z])[\w-]{16,}/g,
  /\b(?:AIza[\w-]{30,}|ya29\.[\w-]{20,}|A[KS]IA[A-Z\d]{16}\b)/g,
  /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  /\b[Bb]earer +((?=\S{0,200}\d)[\w.~+/=-]{7,}[\w=])/g,
  /\bauthorization\W{1,4}(?:basic|bearer|token) +([\w.~+/=-]{7,}[\w=])/gi,
  /:\/\/[^\s/:@]{0,200}:([^\s/@]{4,200})@/g,
]
/** A name and its value in a URL, JSON, a shell or a sentence. A lookahead, so one match cannot hide the next. */
const NAMED =
  /(?<![\w-])(?=([?&]?)((?:api |access |secret )?[\w-]{2,60})\\?["']?(?: ?[:=] ?| is:? )\\?["'`]?([^\s"'`\\]{6,500}))/gi
const CODE = /^(?:[$<{[%*]|process\.env|os\.|[\w.]+[([])/

/** What plainly is a credential in text that no request's structure describes, such as a user's message. */
export function credentialsIn(text: string): string[] {
  const byForm = FORMS.flatMap((form) => [...text.matchAll(form)].map(([whole, part]) => part ?? whole))
  const byName = [...text.matchAll(NAMED)].flatMap(([, inQuery, name = '', rest = '']) => {
    const value = (inQuery ? rest.replace(/[&#].*/, '') : rest).replace(/[.,;:?)}\]]+$/, '')
    if (!namesCredential(name, inQuery ? 'query' : 'body') || CODE.test(value)) return []
    // The value must look like a secret too: "My password is expired" holds none.
    const isSecret = /pass|pwd/i.test(name)
      ? /[\d!@#$%^&*]/.test(value)
      : /\d/.test(value) && /[a-z]/i.test(value)
    return (isSecret && value.length >= 6) || looksGenerated(value) ? value : []
  })
  return [...byForm, ...byName].filter((secret) => !CODE.test(secret))
}
