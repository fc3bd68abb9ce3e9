import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { mayHoldUploads, RoundTimer } from '../../cli/service/round-timer.ts';
import { readSettings } from '../../core/settings/settings.ts';

const TICK_MS = 10_000;
let [rounds, timer] = [0, undefined];
beforeEach(() => {
  vi.useFakeTimers();
  rounds = 0;
  timer = new RoundTimer(() => rounds++, TICK_MS);
});
afterEach(() => {
  timer.stop();
  vi.useRealTimers();
});

function roundsIn(ticks, uploadsEach) {
  const before = rounds;
  for (let tick = 0; tick < ticks; tick++) {
    timer.noteUploads(uploadsEach);
    vi.advanceTimersByTime(TICK_MS);
  }
  return rounds - before;
}

test("a few senders get every round, and so do other processes' uploads", () => {
  expect([roundsIn(6, 19), roundsIn(6, 0)]).toEqual([6, 6]);
});

test("a fleet's uploads are held until someone reads, and for as long as nobody has in the last minute", () => {
  expect(roundsIn(6, 20)).toBe(0);
  timer.noteRead();
  timer.noteRead();
  expect(rounds).toBe(1);
  expect([roundsIn(6, 20), roundsIn(6, 20)]).toEqual([6, 0]);
});

test('what is held is stored once the fleet falls silent', () => {
  expect([roundsIn(2, 500), roundsIn(1, 0)]).toEqual([0, 1]);
});

test.each([
  [{}, true],
  [{ TIDEMARK_FLUSH_SECONDS: '10' }, false],
  [{ TIDEMARK_STORE: 's3://bucket/prefix' }, false],
  [{ TIDEMARK_REDIS_URL: 'redis://127.0.0.1' }, false],
])('with the settings %j, holding uploads is allowed: %s', (env, isAllowed) => {
  expect(mayHoldUploads(readSettings(env))).toBe(isAllowed);
});
