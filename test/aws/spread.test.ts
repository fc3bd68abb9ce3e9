import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../core/common/time.ts';
import { WORKING_KEY } from '../../storage/attempts.ts';
import { CrashGuard } from '../../workers/common/guard.ts';
import { withinShare } from '../../workers/common/rounds.ts';
import { drain } from '../../workers/drain.ts';
import { runJob } from '../../workers/jobs/run.ts';
import { sharesOf } from '../../workers/spread.ts';
import { heapUploads } from '../support/profiles.ts';
import { inProcess } from '../support/tidemark.ts';

test('shares hold each upload once, keep a workload together, and are no more than allowed', () => {
  const upload = fc.record({
    tenant: fc.constantFrom('a', 'a-b', 'b'),
    workload: fc.string({ maxLength: 2 }),
    start: fc.constant(0),
    end: fc.integer({ min: 1, max: 1e8 }),
  });
  const segments = fc.array(fc.record({ key: fc.uuid(), uploads: fc.array(upload) }));
  const holds = (opened, most) => {
    const shares = JSON.parse(JSON.stringify(sharesOf(opened, most)));
    const taken = shares.map((share) => withinShare(opened, share).flatMap(({ uploads }) => uploads));
    const all = opened.flatMap(({ uploads }) => uploads);
    const names = (uploads) => new Set(uploads.map(({ tenant, workload }) => `${tenant}/${workload}`)).size;
    expect(shares.length).toBeLessThanOrEqual(most);
    expect([taken.flat().length, new Set(taken.flat()).size]).toEqual([all.length, all.length]);
    expect(taken.reduce((sum, uploads) => sum + names(uploads), 0)).toBe(names(all));
  };
  fc.assert(fc.property(segments, fc.integer({ min: 1, max: 9 }), holds), { seed: 1 });
});

test('a worker shares a round out only when it is behind, and stores the share of a helper that fails', async () => {
  const service = await inProcess();
  const send = (prefix) =>
    service.upload([...'abcdef'].flatMap((letter) => heapUploads({ workload: prefix + letter, count: 2 })));
  const asked = [];
  const helpers = {
    count: 2,
    async store(round) {
      if (asked.push(round.share.from.workload) === 1) throw new Error('Rate exceeded');
      expect(await runJob(service.jobs, { kind: 'aggregate', ...round })).not.toHaveProperty('error');
      expect(await service.storage.inbox.segments()).toHaveLength(round.segments.length);
    },
  };
  const run = async (waitedMs) => {
    service.clock.aheadMs += waitedMs;
    expect(await drain(service.jobs, { upkeep: false, helpers })).toEqual([]);
    expect(await service.storage.inbox.segments()).toEqual([]);
  };
  await send('early-');
  await run(MINUTE_MS);
  expect(asked).toEqual([]);
  await send('late-');
  await run(2 * MINUTE_MS);
  expect(asked).toEqual(['late-c', 'late-e']);
  const manifests = await service.storage.manifests.list('default');
  expect(manifests).toHaveLength(12);
  for (const { blocks } of manifests) expect(new Set(blocks.map(({ dataRevision }) => dataRevision)).size).toBe(1);
});

test('segments stay while any share is not stored', async () => {
  const service = await inProcess();
  await service.upload(['a', 'b'].flatMap((workload) => heapUploads({ workload, count: 1 })));
  service.clock.aheadMs += 2 * MINUTE_MS;
  const { manifests } = service.jobs.storage;
  const open = manifests.open.bind(manifests);
  manifests.open = (ref) => (ref.workload === 'b' ? Promise.reject(new Error('Slow down')) : open(ref));
  const helpers = { count: 1, store: () => Promise.reject(new Error('Slow down')) };
  expect(await drain(service.jobs, { upkeep: false, helpers })).toEqual(['Slow down']);
  expect((await service.storage.inbox.pending()).map(({ workload }) => workload)).toContain('b');
});

test("a helper that ends leaves the mark by which its worker's death would show", async () => {
  const service = await inProcess();
  await service.upload(heapUploads({ workload: 'a', count: 1 }));
  const guarded = () => ({ ...service.jobs, guard: new CrashGuard(service.storage, () => expect.unreachable()) });
  expect(await drain(guarded(), { upkeep: false, only: [{ kind: 'plan' }] })).toEqual([]);
  expect(await service.storage.store.get(WORKING_KEY)).toBeDefined();
  await service.upload(heapUploads({ workload: 'b', count: 1 }));
  expect(await drain(guarded(), { upkeep: false })).toEqual([]);
  expect(await service.storage.store.get(WORKING_KEY)).toBeUndefined();
});
