import { dataset, defineEval } from 'tracegate'
import { contains } from 'tracegate/scorers'

defineEval('capitals', {
  prompt: 'Answer in one short sentence.',
  tasks: dataset('./capitals.csv'),
  scorers: [contains()],
  minPassRate: 0.8,
  variants: {
    current: {},
    // Compared with the first, and not gated.
    terse: { prompt: 'Reply with the name of the city only.', minPassRate: 0 },
  },
})
