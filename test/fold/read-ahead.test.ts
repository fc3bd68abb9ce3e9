import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test, vi } from 'vitest';
import { FLEET, writeFleet } from '../../bench/large-fleet.ts';
import * as compression from '../../core/block/compression.ts';
import { weightedSums } from '../../core/block/sum.ts';
import { sumOf } from '../../core/common/statistics.ts';
import { Scan } from '../../storage/scan.ts';
import { scratchFolder } from '../support/processes.ts';
import { inProcess } from '../support/tidemark.ts';

const TYPE = 'inuse_space';
const env = {};
let manifest;
beforeAll(async () => {
  env.TIDEMARK_STORE = scratchFolder();
  const { storage } = await inProcess(env);
  await writeFleet(storage, { instances: 400, days: 1, startMs: Date.UTC(2026, 0, 1) });
  // Any large blocks can pass for a fold's rows.
  renameSync(join(env.TIDEMARK_STORE, 'blocks'), join(env.TIDEMARK_STORE, 'folds'));
  const written = await storage.manifests.read(FLEET);
  manifest = { ...written, blocks: written.blocks.map((entry) => ({ ...entry, ofFold: 'day' })) };
});

/** A scan in a process that has read nothing, and the names of the blocks that it has asked the store for. */
async function newScan(failingName?) {
  const asked = [];
  const wrapStore = (store) => {
    const get = store.get.bind(store);
    store.get = async (key, ...rest) => {
      if (key.startsWith('folds/')) asked.push(key.split('/').at(-1));
      if (failingName && key.endsWith(failingName)) throw new Error('The store is away.');
      return get(key, ...rest);
    };
    return store;
  };
  return { scan: new Scan((await inProcess(env, { wrapStore })).storage, manifest), asked };
}

test('rows are fetched and unpacked before their turn, and come in order with their own stacks', async () => {
  const { scan, asked } = await newScan();
  const [visited, askedThen] = [[], []];
  const decompress = vi.spyOn(compression, 'decompress');
  const visit = (block, { name }) => {
    const weights = block.points.timesMs.map(() => 1);
    const { nodeCount } = block.symbols('live');
    decompress.mockClear();
    const { sums } = weightedSums(block, TYPE, weights, nodeCount);
    expect(decompress).not.toHaveBeenCalled();
    expect(sumOf([...sums], Number)).toBe(sumOf([...block.totals(TYPE)], Number));
    visited.push(name);
    askedThen.push(asked.length);
  };
  await scan.each(manifest.blocks, 'live', visit, { column: TYPE });
  expect(visited).toEqual(manifest.blocks.map(({ name }) => name));
  expect(asked.toSorted()).toEqual(visited.toSorted());
  expect(askedThen[0]).toBeGreaterThan(manifest.blocks.length / 2);
});

test('a read that fails ahead of its turn fails the scan only if that turn comes', async () => {
  const later = manifest.blocks[4].name;
  let visits = 0;
  const stopping = await newScan(later);
  await stopping.scan.each(manifest.blocks, 'live', () => visits++, { isDone: () => visits === 1 });
  expect([visits, stopping.asked.includes(later)]).toEqual([1, true]);
  await expect((await newScan(later)).scan.each(manifest.blocks, 'live', () => {})).rejects.toThrow('away');
});
