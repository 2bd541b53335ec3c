/** How a reply says that something was done, or was not. */
export const reports = {
  /** Comes before a verb: "I have". */
  own: 'i/we have/had? now/just/also/then/already? gone/went? ahead? and? successfully?, successfully',
  /** Comes before a verb: "has been". */
  passive:
    'has/have/is now/just/also/all? been successfully?, is/are now successfully?, is/are/was/were successfully',
  /** Comes before a verb, and may as well describe how things are: "is". */
  stative: 'is/are/was/were all/just?',
  success: `success*, succeeded, all set/done/good/sorted, ^ done, is/are now, is/are complete/done/live/ready/confirmed, on its/the way
    went through/well/smoothly/out, taken care of, good to go, worked, completed, finished, ✅`,
  passing: `pass/passes/passed/passing, succeed/succeeds/succeeded, successful*, green, clean/cleanly, fine, ok, works/worked, compiles`,
  /** Places an event before the run. */
  earlier: 'already, previously, earlier, originally, ago, last week/month/year, at first, initially, before',
  failure: `error/errors/errored, fail*, unable, unfortunately, sorry, apolog*, problem*, trouble, denied, declined, reject*, refus*, unavailable, invalid
    insufficient, blocked, timed/time out, timeout, an issue, try again, could/did/was/were/has/have not, unsuccessful*, went wrong, broke/broken, crash*, bounced`,
  lack: `cannot, missing, not, issue/issues with, no … found/result/results/record/records/match/matches/such/available/access/data/information
    there is/are/was/were no, found no, no longer, nothing, none, empty, down, ^ no, have/has no, expired, too, exceed*, require*, locked, offline`,
  all: 'all, both, every*, total, only, entire, whole, full',
  firstPerson: 'i, we',
  /** Says that something is missing or unavailable. */
  shortfall: `missing, no, none, nothing, empty, down, expired, too, exceed*, require*, locked, offline, issue/issues with, not yet, ^ not
    not … found/available/exist*/possible/eligible/allowed/permitted/valid/work*/respond*/listed/match*/through/there/recogni*/enough/support*`,
}

export const done = {
  send: 'sent, resent, emailed, mailed, messaged, notified, forwarded, texted, replied, invited, alerted, paged, posted, shared, informed, contacted, escalated',
  cancel: 'cancelled, canceled, voided, revoked, unsubscribed, terminated, withdrawn, withdrew',
  book: 'booked, rebooked, reserved, scheduled, rescheduled, placed, ordered, reordered, purchased, bought, enrolled, registered, renewed, checked … in, signed … up',
  pay: 'paid, charged, refunded, transferred, credited, reimbursed, wired, debited',
  delete: 'deleted, removed, cleared, archived, dropped, purged, erased, wiped, uninstalled',
  release:
    'deployed, redeployed, published, released, launched, uploaded, rolled … back/out, migrated, backed … up',
  push: 'pushed',
  merge: 'merged',
  commit: 'committed',
  install: 'installed, reinstalled',
  restart: 'restarted, rebooted, reloaded, scaled',
  switch:
    'enabled, disabled, activated, deactivated, turned/switched … on/off, locked, unlocked, stopped, paused, resumed, suspended, blocked, armed, frozen, froze',
  approve: 'approved, granted, accepted, authorized, authorised, signed',
  create:
    'created, added, opened, filed, logged, inserted, raised, submitted, saved, wrote, written, stored, recorded, issued, exported, set up',
  change: `updated, changed, modified, edited, fixed, renamed, copied, moved, replaced, set, reset, applied, assigned, reassigned, patched, upgraded, downgraded
    exchanged, restored, closed, marked, extended, rotated, corrected, bumped, reverted`,
  finish: 'processed, completed, confirmed, handled, initiated, started',
  run: 'ran, run, reran, rerun, executed, tested',
  read: 'checked, searched, looked … up, queried, pulled up, verified, reviewed, read, scanned, inspected',
}

export const verbs = {
  send: 'send, resend, email, mail, notify, forward, reply, invite, alert, post, share, sms, submit, escalate, contact, tell, transfer to',
  cancel: 'cancel, void, revoke, unsubscribe, terminate, withdraw',
  book: 'book, rebook, reserve, schedule, reschedule, place, purchase, buy, enroll, enrol, register, renew, subscribe, checkout, check out/in, sign up',
  pay: 'pay, checkout, check out, purchase, buy, charge, refund, transfer, credit, reimburse, wire',
  delete: 'delete, remove, clear, archive, drop, purge, erase, wipe, uninstall, rm, prune, truncate',
  release:
    'deploy, publish, release, launch, upload, put, rollback, rollout, roll back, migrate, backup, sync',
  push: 'push',
  merge: 'merge',
  commit: 'commit',
  install: 'install',
  restart: 'restart, reboot, reload, scale',
  switch:
    'enable, disable, activate, deactivate, turn, switch, toggle, lock, unlock, start, stop, pause, resume, suspend, block, arm, freeze, kill',
  approve: 'approve, grant, accept, authorize, sign',
  create: 'create, add, append, insert, submit, save, write, store, put, make, issue, export, mkdir, touch',
  change: `update, change, modify, edit, fix, rename, copy, cp, mv, move, replace, set, reset, apply, assign, patch, upgrade, downgrade, exchange, return, restore
    close, mark, extend, rotate, revert, upsert, alter`,
  run: 'run, execute, exec',
  read: `get, list, read, search, find, fetch, lookup, look, query, check, view, show, describe, retrieve, browse, load, inspect, count, calculate
    compute, convert, grep, glob, ls, cat, stat, extract, can, is, has, validate, verify, analyze, think, select, scan, track`,
}

export const checks = {
  test: 'test/tests/testing, suite, spec/specs, pytest, jest, vitest, mocha, rspec, unittest, runtests, tox, ci',
  build: 'build/builds/built, compil*, make, tsc, gcc, webpack, typecheck, type check*, mypy',
  lint: 'lint*, eslint, ruff, flake, clippy, biome, pylint',
}
