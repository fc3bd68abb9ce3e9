import { expect, test } from 'vitest';
import { findTool, run, scratchFolder } from '../support/processes.ts';
import { heapUploads, LEAK_SITE } from '../support/profiles.ts';
import { inProcess, listening } from '../support/tidemark.ts';

const GO = findTool('go', 'apt-get install golang');
const SELECTOR = 'workload=orders&sampleType=inuse_space';

test('every route below /v1 refuses an unknown parameter by name', async () => {
  const service = await inProcess();
  const routes = Object.entries(service.app.swagger().paths).filter(([path]) => /^\/v1\/(?!profiles)/.test(path));
  expect(routes.length).toBeGreaterThan(15);
  for (const [path, methods] of routes) {
    for (const method of Object.keys(methods)) {
      const link = `${path.replace(/\{\w+\}/, 'x')}?labels=version=1.0`;
      const reply = await service.send(link, { method: method.toUpperCase() });
      expect([link, reply.status, (await reply.json()).detail]).toEqual([
        link,
        400,
        expect.stringContaining('"labels"'),
      ]);
    }
  }
  expect((await (await service.send(`/v1/top?${SELECTOR}&labels=a`)).json()).detail).toMatch(/takes .*\blabel\b/);
  for (const path of ['/healthz', '/metrics', '/']) expect((await service.send(`${path}?cache=1`)).status).toBe(200);
  const [{ body }] = heapUploads({ workload: 'orders', count: 1 });
  expect((await service.send('/ingest?name=orders&futureOption=1', { method: 'POST', body })).status).toBe(200);
});

test.skipIf(!GO)('go tool pprof may add its own', async () => {
  const service = await listening();
  await service.upload(heapUploads({ workload: 'orders', count: 2 }));
  await service.drain();
  const args = ['tool', 'pprof', '-top', '-seconds=1', '-timeout=60', `${service.url}/v1/pprof?${SELECTOR}`];
  const { stdout, stderr } = await run(GO, args, { env: { PPROF_TMPDIR: scratchFolder() } });
  expect(stderr).toContain('seconds=1');
  expect(stdout).toContain(LEAK_SITE);
});
