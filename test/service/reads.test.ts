import { expect, test } from 'vitest';
import { heapUploads } from '../support/profiles.ts';
import { inProcess } from '../support/tidemark.ts';

test('queries count as someone reading, and uploads, probes and scrapes do not', async () => {
  let reads = 0;
  const service = await inProcess({}, { onRead: () => reads++ });
  const [id] = await service.upload(heapUploads({ workload: 'orders', count: 1 }));
  await service.drain();
  for (const path of ['/metrics', '/healthz']) expect((await service.send(path)).status).toBe(200);
  expect(reads).toBe(0);

  await service.get('/v1/top', { workload: 'orders', sampleType: 'inuse_space' });
  await service.get('/v1/regressions');
  await service.get('/v1/status');
  expect(reads).toBe(3);
  await service.get(`/v1/uploads/${id}`);
  expect(reads).toBe(4);
});
