import { shuffled } from '../stats/basic.ts'
import type { Case } from './case.ts'

const FEWEST_TO_SPLIT = 5
const HELD_OUT_SHARE = 1 / 3

export interface Split {
  training: Case[]
  heldOut: Case[]
}

/**
 * Holds out the tasks marked `holdout`, or else about a third.
 * `failing` is worst first, and its first task is never picked for that third.
 */
export function splitTasks(cases: Case[], failing: Case[], random: () => number): Split {
  // A task's variants go together, or the search would see a held-out task under another variant.
  const firsts = new Map(cases.toReversed().map((task) => [task.sameTask ?? task, task]))
  const firstOf = (task: Case): Case => firsts.get(task.sameTask ?? task) ?? task
  const distinct = (tasks: Case[]): Case[] => [...new Set(tasks.map(firstOf))]
  const chosen = chooseHeldOut(distinct(cases), distinct(failing), random)
  return {
    training: cases.filter((task) => !chosen.includes(firstOf(task))),
    heldOut: chosen.flatMap((first) => cases.filter((task) => firstOf(task) === first)),
  }
}

/** The members of `among` that are in `tasks`, or are variants of those. */
export function withVariants(tasks: Case[], among: Case[]): Case[] {
  const keys = new Set(tasks.map((task) => task.sameTask ?? task))
  return among.filter((task) => keys.has(task.sameTask ?? task))
}

function chooseHeldOut(cases: Case[], failing: Case[], random: () => number): Case[] {
  let heldOut = cases.filter(({ holdout }) => holdout)
  if (!heldOut.length && cases.length >= FEWEST_TO_SPLIT) {
    const free = shuffled(
      cases.filter(({ holdout }) => holdout === undefined),
      random,
    )
    const size = Math.round(cases.length * HELD_OUT_SHARE)
    const failures = free
      .filter((task) => failing.indexOf(task) > 0)
      .slice(0, Math.floor(failing.length * HELD_OUT_SHARE))
    heldOut = [...failures, ...free.filter((task) => !failing.includes(task))].slice(0, size)
  }
  return heldOut
}
