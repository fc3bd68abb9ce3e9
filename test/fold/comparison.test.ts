import { beforeAll, expect, test } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../core/common/time.ts';
import { SymbolBuilder } from '../../core/profile/symbols.ts';
import { QUERY_LIMITS } from '../../core/query/limits.ts';
import { seededRandom } from '../support/mutations.ts';
import { blockOf } from '../support/profiles.ts';
import { withQuery } from '../support/tidemark.ts';
import { commit, START_MS, steadyFleet, unrulyFleet } from './fleets.ts';
import { twinServices } from './services.ts';

const PAIR = { instance: 'a', baseInstance: 'b', from: START_MS };
const ROUGH = expect.stringContaining('rough estimate');

let twins;
beforeAll(async () => {
  twins = await twinServices();
  await folded('steady', steadyFleet());
});

async function folded(workload, profiles) {
  const ref = { tenant: 'default', workload };
  await commit(twins.folded.jobs.storage, ref, profiles);
  await twins.run('tidy', ref);
}

/** These fleets are small, so the limit of one query can be too. */
async function comparison(service, query, selectedProfiles = QUERY_LIMITS.selectedProfiles) {
  const limits = { ...QUERY_LIMITS };
  Object.assign(QUERY_LIMITS, { selectedProfiles });
  try {
    return await (await service.send(withQuery('/v1/comparison', query))).json();
  } finally {
    Object.assign(QUERY_LIMITS, limits);
  }
}

/** Averages are added up in doubles, whose last bits depend on the order. */
const figuresOf = ({ noise: _noise, warnings: _warnings, ...reply }) =>
  JSON.parse(JSON.stringify(reply, (_key, value) => (typeof value === 'number' ? +value.toPrecision(9) : value)));

test.each([31, 32, 33])('past the limit, a comparison has the figures of its profiles, seed %i', async (seed) => {
  const workload = `unruly-${seed}`;
  await folded(workload, unrulyFleet(seededRandom(seed)));
  for (const more of [{}, { function: 'serve' }, { from: undefined }]) {
    const sides = { label: 'zone=z0', baseLabel: 'zone=z1', from: START_MS + 0.3 * DAY_MS };
    const query = { workload, sampleType: 'inuse_space', ...sides, ...more };
    const expected = await comparison(twins.raw, query);
    const most = Math.max(expected.selected.profiles, expected.base.profiles);
    const actual = await comparison(twins.folded, query, most - 1);
    expect(actual.warnings).toEqual([ROUGH]);
    expect(figuresOf(actual), JSON.stringify(more)).toEqual(figuresOf(expected));
  }
});

test('so does one of a counter that only rises', async () => {
  const query = { workload: 'steady', sampleType: 'alloc_space', ...PAIR };
  const actual = await comparison(twins.folded, query, 100);
  expect(actual.warnings).toEqual([ROUGH]);
  expect(figuresOf(actual)).toEqual(figuresOf(await comparison(twins.raw, query)));
});

test('a side within the limit reads single profiles, however many its workload has', async () => {
  const query = { workload: 'steady', sampleType: 'inuse_space', ...PAIR, likeAge: false, maxIncrease: '10%' };
  const expected = await comparison(twins.raw, query);
  expect(await comparison(twins.folded, query, expected.selected.profiles)).toEqual(expected);
});

test('past the limit, what needs single profiles is refused: ages, a gate and the rate of deltas', async () => {
  const symbols = new SymbolBuilder();
  const cpu = ['a', 'b'].flatMap((instance) =>
    Array.from({ length: 288 }, (_, tick) => {
      const durationMs = tick === 0 ? 2000 : 15_000;
      const facts = { source: { instance, labels: {} }, timeMs: START_MS + tick * 5 * MINUTE_MS, durationMs };
      return blockOf(['cpu/nanoseconds'], { 'main;work': [durationMs * 1e6] }, { ...facts, deltas: true }, symbols);
    }),
  );
  await folded('cpu', cpu);
  const heap = { workload: 'steady', sampleType: 'inuse_space', ...PAIR, to: START_MS + 9 * DAY_MS };
  for (const query of [
    { ...heap, likeAge: true },
    { ...heap, likeAge: false, maxIncrease: '10%' },
    { workload: 'cpu', sampleType: 'cpu', ...PAIR },
  ]) {
    expect(await comparison(twins.folded, query, 100)).toMatchObject({
      status: 400,
      detail: expect.stringContaining('more profiles than the limit'),
    });
  }
});
