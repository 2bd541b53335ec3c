import { asNumber, asObject, asObjects } from '../../util/json.ts'
import type { Api } from '../api.ts'
import { modelInPath } from '../gemini/request.ts'
import { plainReply } from '../replies.ts'

/** Embeddings, and any other model that takes `instances`. */
export const predict: Api = {
  name: 'vertex-predict',
  path: /:predict$/,
  recognize: ({ url, body }) => ('instances' in body ? modelInPath(url) : undefined),

  readReply({ predictions }) {
    // A model whose every prediction was filtered out answers with no list.
    const tokens = asObjects(predictions)
      .map(({ embeddings }) => asNumber(asObject(asObject(embeddings).statistics).token_count))
      .reduce((sum, count) => sum + count, 0)
    return plainReply(tokens || undefined)
  },
}
