import { beforeAll, expect, test, vi } from 'vitest';
import { DAY_MS } from '../../core/common/time.ts';
import { seededRandom } from '../support/mutations.ts';
import { withQuery } from '../support/tidemark.ts';
import { commit, START_MS, steadyFleet, unrulyFleet } from './fleets.ts';
import { twinServices } from './services.ts';

// These fleets are small, so the bar for a long side is too.
vi.mock('../../core/query/limits.ts', async (original) => ({
  QUERY_LIMITS: { ...(await original()).QUERY_LIMITS, comparedProfiles: 500 },
}));

let twins;
beforeAll(async () => {
  twins = await twinServices();
});

async function folded(workload, profiles) {
  const ref = { tenant: 'default', workload };
  await commit(twins.folded.jobs.storage, ref, profiles);
  await twins.run('tidy', ref);
}

async function bothAnswers(query) {
  const path = withQuery('/v1/comparison', query);
  const replies = await Promise.all([twins.folded.send(path), twins.raw.send(path)]);
  expect(replies[0].status, path).toBe(200);
  return Promise.all(replies.map((reply) => reply.json()));
}

/** Averages are added up in doubles, whose last bits depend on the order. */
const rounded = ({ noise: _, ...reply }) =>
  JSON.parse(JSON.stringify(reply, (_key, value) => (typeof value === 'number' ? +value.toPrecision(9) : value)));

test.each([31, 32, 33])('a comparison from folds has the figures of their profiles, seed %i', async (seed) => {
  const workload = `unruly-${seed}`;
  await folded(workload, unrulyFleet(seededRandom(seed)));
  for (const sampleType of ['inuse_space', 'alloc_space']) {
    for (const more of [{}, { function: 'serve' }, { from: undefined }, { likeAge: true }]) {
      const sides = { label: 'zone=z0', baseLabel: 'zone=z1', from: START_MS + 0.3 * DAY_MS };
      const [actual, expected] = await bothAnswers({ workload, sampleType, ...sides, ...more });
      expect(expected.selected.profiles).toBeGreaterThan(0);
      expect(rounded(actual), JSON.stringify([sampleType, more])).toEqual(rounded(expected));
    }
  }
});

test('a comparison of whole days reads no block', async () => {
  await folded('steady', steadyFleet());
  const range = { from: START_MS, to: START_MS + 3 * DAY_MS - 1 };
  const query = { workload: 'steady', sampleType: 'inuse_space', instance: 'a', baseInstance: 'b', ...range };
  const fresh = await twinServices({}, twins.store);
  const reply = await (await fresh.folded.send(withQuery('/v1/comparison', query))).json();
  expect([reply.selected.profiles, reply.base.profiles]).toEqual([864, 864]);
  expect(fresh.reads.filter((key) => key.startsWith('blocks/'))).toEqual([]);
});
