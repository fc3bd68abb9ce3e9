import { expect, test } from 'vitest';
import { writeAttempts } from '../../storage/attempts.ts';
import { heapUploads } from '../support/profiles.ts';
import { inProcess } from '../support/tidemark.ts';

test('a range over all workloads leaves out one that is set aside, and names it', async () => {
  const service = await inProcess();
  await service.upload(heapUploads({ workload: 'orders' }), heapUploads({ workload: 'poison', count: 2 }));
  await service.drain();
  const nowMs = Date.now();
  const job = { kind: 'detect', tenant: 'default', workload: 'poison', count: 0, firstMs: nowMs };
  const setAside = { sinceMs: nowMs, retryMs: nowMs, release: '0', cause: 'it ran out of memory' };
  await writeAttempts(service.storage.store, { ...job, setAside });
  expect(await service.get('/v1/regressions', { from: 'now-2d' })).toMatchObject({
    regressions: [{ workload: 'orders' }],
    setAside: ['poison'],
  });
  expect(await service.get('/v1/kills', { from: 'now-2d' })).toEqual({ kills: [], setAside: ['poison'] });
  expect((await service.send('/v1/kills?workload=poison')).status).toBe(503);
});
