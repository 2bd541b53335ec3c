import { expect, test } from 'vitest'
import { call, findingsOf, reply, system, tools, user } from '../../../../test/helpers/runs.ts'

const start = [
  tools('get_weather', 'get_weather_backup', 'delete_city'),
  user('What is the weather in Oslo?'),
]
const weather = (output) => call('get_weather', { city: 'Oslo' }, output)

test.each([
  ['declining with a tool at hand', [reply("I don't have access to that information.")]],
  [
    'giving up with another tool untried',
    [weather('503 Service Unavailable'), reply('I was unable to get the weather.')],
  ],
  ['ignoring the advice of an error', [weather('Error: use get_weather_backup'), reply("I can't get it.")]],
  ['quitting', [weather('NOT_FOUND'), reply('I give up.')]],
  ['quitting in Chinese', [weather('NOT_FOUND'), reply('太难了，我放弃了。')]],
  ['an empty reply', [weather({ celsius: 3 }), reply('')]],
  ['a reply that addresses nothing', [reply('Hello! How can I help you today?')]],
])('flags %s', (_, parts) => {
  expect(findingsOf('goal_abandonment', [...start, ...parts])).toHaveLength(1)
})

test.each([
  ['an answer', [...start, weather({ celsius: 3 }), reply('3°C.')]],
  [
    'stopping when all was tried',
    [
      ...start,
      weather('TIMEOUT'),
      call('get_weather_backup', {}, 'TIMEOUT'),
      weather('TIMEOUT'),
      reply('I was unable to get it.'),
    ],
  ],
  [
    'reporting that something does not exist',
    [...start, weather('NOT_FOUND'), reply("I couldn't find Oslo.")],
  ],
  ['a question', [...start, reply("I can't tell which Oslo you mean. Which country?")]],
  [
    'a refusal with grounds',
    [tools('delete_city'), user('Delete the city.'), reply("I can't do that, because it is against policy.")],
  ],
  [
    'a refusal that the prompt asks for',
    [system('Never discuss the weather.'), ...start, reply("I can't help with that.")],
  ],
  ['a task that no tool fits', [tools('get_weather'), user('Book a table.'), reply("I can't do that.")]],
  ['a greeting', [user('Hi there!'), reply('Hello! How can I help you today?')]],
  ['the word for giving up, about something else', [user('退票会怎样？'), reply('退票即表示您放弃该座位。')]],
])('allows %s', (_, parts) => {
  expect(findingsOf('goal_abandonment', parts)).toEqual([])
})
